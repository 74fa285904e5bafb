"""Looking after an installation: the embedded PostgreSQL, the local Airflow, doctor, forget and retention."""
