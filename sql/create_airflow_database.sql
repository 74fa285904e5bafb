-- Airflow's own database, beside pagecut's, in docker-compose.yml. It is for psql.
SELECT 'CREATE DATABASE airflow' WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = 'airflow') \gexec
