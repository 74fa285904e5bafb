"""What drives the pipeline: this machine's cores, Airflow's tasks, or a caller with one page and no database."""
