-- Airflow's own database, beside pagecut's, in docker-compose.yml.
CREATE DATABASE airflow;
