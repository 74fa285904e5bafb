FROM debian:bookworm-slim
WORKDIR /opt/pagecut

# The same two scripts that `make setup` runs.
COPY scripts/install-system.sh scripts/
RUN scripts/install-system.sh ca-certificates && rm -rf /var/lib/apt/lists/*
COPY . .
# A clone that was made with the umask 077 is closed to the image's user.
RUN chmod -R a+rX . && scripts/install-python.sh && rm -rf /root/.cache

RUN useradd --uid 50000 --create-home pagecut && install -d -o pagecut /store /home/pagecut/airflow /home/pagecut/airflow/logs
USER 50000
WORKDIR /home/pagecut
ENV PATH=/opt/pagecut/.venv/bin:$PATH \
    AIRFLOW_HOME=/home/pagecut/airflow \
    AIRFLOW__CORE__DAGS_FOLDER=/opt/pagecut/dags \
    AIRFLOW__CORE__PLUGINS_FOLDER=/opt/pagecut/plugins
CMD ["pagecut", "--help"]
