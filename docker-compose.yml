# Airflow on Celery with pagecut's DAGs. See docs/operations.md.
#
#   make .env
#   docker compose up --build --detach

x-airflow: &airflow
  build: .
  init: true
  restart: unless-stopped
  environment:
    AIRFLOW__API__BASE_URL: http://127.0.0.1:8080
    AIRFLOW__API__SECRET_KEY: ${API_SECRET_KEY:?run make .env}
    AIRFLOW__API_AUTH__JWT_SECRET: ${JWT_SECRET:?run make .env}
    AIRFLOW__CELERY__BROKER_URL: redis://:${REDIS_PASSWORD:?run make .env}@redis:6379/0
    AIRFLOW__CELERY__RESULT_BACKEND: db+postgresql+psycopg2://pagecut:${POSTGRES_PASSWORD:?run make .env}@postgres/airflow
    AIRFLOW__CELERY__WORKER_CONCURRENCY: ${WORKER_CONCURRENCY:-2}
    AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: "false"
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
    AIRFLOW__CORE__EXECUTOR: CeleryExecutor
    AIRFLOW__CORE__FERNET_KEY: ${FERNET_KEY:?run make .env}
    AIRFLOW__CORE__LOAD_EXAMPLES: "false"
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: admin:admin
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://pagecut:${POSTGRES_PASSWORD}@postgres/airflow
    # The pool keeps tasks from waiting in the queue; this covers a time with fewer workers than it has slots.
    AIRFLOW__SCHEDULER__TASK_QUEUED_TIMEOUT: "43200"
    AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL: "1"
    PAGECUT_DATABASE_URL: postgresql://pagecut:${POSTGRES_PASSWORD}@postgres/pagecut
    PAGECUT_POOL: pagecut
    PAGECUT_STORE: /store
  env_file: examples/deployment.env
  volumes:
    - store:/store
    - logs:/home/pagecut/airflow/logs
    - ${DATA_FOLDER:-./data}:/data:ro
  depends_on:
    redis:
      condition: service_healthy
    migrate:
      condition: service_completed_successfully

x-patience: &patience
  interval: 30s
  timeout: 30s
  retries: 5
  start_period: 60s

services:
  postgres:
    image: postgres:17
    user: postgres
    init: true
    restart: unless-stopped
    shm_size: 1gb
    command: [postgres, -c, shared_buffers=1GB, -c, max_connections=300, -c, max_wal_size=4GB, -c, default_toast_compression=lz4]
    environment:
      POSTGRES_USER: pagecut
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    ports: ["127.0.0.1:${POSTGRES_PORT:-5433}:5432"]
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, pagecut]
      interval: 5s
      retries: 20

  redis:
    image: redis:7
    user: redis
    init: true
    restart: unless-stopped
    command: [redis-server, --requirepass, "${REDIS_PASSWORD}", --save, ""]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      retries: 20

  migrate:
    <<: *airflow
    restart: "no"
    command:
      - sh
      - -c
      - >-
        psql "$$PAGECUT_DATABASE_URL" --quiet --set ON_ERROR_STOP=1 --file "$$AIRFLOW__CORE__DAGS_FOLDER/../sql/create_airflow_database.sql"
        && airflow db migrate
        && airflow pools set pagecut $$((${WORKER_REPLICAS:-3} * $$AIRFLOW__CELERY__WORKER_CONCURRENCY)) "A slot for each that the workers have"
    depends_on:
      postgres:
        condition: service_healthy

  api-server:
    <<: *airflow
    command:
      - sh
      - -c
      - >-
        echo '{"admin": "${ADMIN_PASSWORD:?run make .env}"}' > "$$AIRFLOW_HOME/simple_auth_manager_passwords.json.generated"
        && exec airflow api-server
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      <<: *patience
      interval: 5s
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/api/v2/version')"]

  scheduler:
    <<: *airflow
    command: [airflow, scheduler, --skip-serve-logs]
    healthcheck:
      <<: *patience
      test: [CMD, airflow, jobs, check, --job-type, SchedulerJob, --local]

  dag-processor:
    <<: *airflow
    command: [airflow, dag-processor]
    healthcheck:
      <<: *patience
      test: [CMD, airflow, jobs, check, --job-type, DagProcessorJob, --local]

  worker:
    <<: *airflow
    command: [airflow, celery, worker, --skip-serve-logs]
    stop_grace_period: 2m
    deploy:
      replicas: ${WORKER_REPLICAS:-3}
    depends_on:
      redis:
        condition: service_healthy
      api-server:
        condition: service_healthy
    # Docker's default profile forbids the user namespaces that Chromium's own, stricter sandbox is built on.
    security_opt: [seccomp=unconfined]
    healthcheck:
      <<: *patience
      test:
        - CMD-SHELL
        - celery --app airflow.providers.celery.executors.celery_executor.app inspect ping --destination "celery@$$(hostname)"

volumes:
  database:
  logs:
  store:
