"""pagecut's Airflow DAGs: a nightly one for each collection, one for backfills and one for re-extraction."""

from etl.airflow_dags import backfill_dag, nightly_dag, reextract_dag
from etl.settings.collections import DEFAULT
from etl.settings.config import load_config

dags = [*map(nightly_dag, {DEFAULT: None} | load_config().collections), backfill_dag(), reextract_dag()]
globals().update({dag.dag_id: dag for dag in dags})
