"""The pipeline's stages. They know nothing of Airflow: the DAGs and `pagecut run` drive the same functions."""
