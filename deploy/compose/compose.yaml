# Every role apart, with etcd, Envoy, Prometheus and Grafana, to try on one machine:
#
#   docker compose up --build
#   open http://127.0.0.1:18080/, and watch the service `query` draw level
#
# Nothing checks who calls, so every port is published on loopback alone.
name: evenkeel

x-evenkeel: &evenkeel
  # Built from this checkout, and never pulled.
  build: {context: ../.., dockerfile: deploy/Dockerfile}
  read_only: true
  cap_drop: [ALL]
  # Netty unpacks its native library there.
  tmpfs: ["/tmp:exec"]

x-role: &role
  <<: *evenkeel
  restart: unless-stopped
  mem_limit: 512m
  stop_grace_period: 30s
  depends_on: [etcd]
  environment:
    EVENKEEL_STORE: etcd://etcd:2379
    EVENKEEL_INSECURE: "true"
    # Any other name could be a web page's own, pointed at this machine.
    EVENKEEL_ALLOWED_HOSTS: worker-1,worker-2,workers,proxy,aggregator
    EVENKEEL_HTTP: 0.0.0.0:18080
    EVENKEEL_REPORTS: 0.0.0.0:18001
    EVENKEEL_XDS: 0.0.0.0:18000

# The fleet to level. Any server with a metrics page would do, and these are Prometheus, with nothing added.
x-backend: &backend
  image: prom/prometheus:v3.5.0
  restart: unless-stopped
  command: [--config.file=/dev/null]
  networks: {default: {aliases: [query]}}

services:
  etcd:
    image: quay.io/coreos/etcd:v3.5.21
    restart: unless-stopped
    command:
      - etcd
      - --data-dir=/data
      - --listen-client-urls=http://0.0.0.0:2379
      - --advertise-client-urls=http://etcd:2379
      - --auto-compaction-retention=10m
    volumes: ["etcd:/data"]

  worker-1:
    <<: *role
    command: [worker, --name=worker-1, --advertise=worker-1, --data=/var/lib/evenkeel]
    volumes: ["worker-1:/var/lib/evenkeel"]
    networks: {default: {aliases: [workers]}}
    ports: ["127.0.0.1:18000:18000", "127.0.0.1:18080:18080"]

  worker-2:
    <<: *role
    command: [worker, --name=worker-2, --advertise=worker-2, --data=/var/lib/evenkeel]
    volumes: ["worker-2:/var/lib/evenkeel"]
    networks: {default: {aliases: [workers]}}

  proxy:
    <<: *role
    command: [proxy]
    ports: ["127.0.0.1:18001:18001"]

  aggregator:
    <<: *role
    command: [aggregator, --config=/etc/evenkeel/services, --backups=/var/lib/evenkeel/backups]
    volumes: ["./services:/etc/evenkeel/services:ro", "backups:/var/lib/evenkeel"]

  envoy-bootstrap:
    <<: *evenkeel
    entrypoint: [sh, -c]
    command:
      - evenkeel bootstrap envoy --xds=workers:18000 --node-id=envoy --listen=0.0.0.0:10000 >/var/lib/evenkeel/envoy.json
    volumes: ["bootstrap:/var/lib/evenkeel"]

  envoy:
    image: envoyproxy/envoy:v1.40-latest
    restart: unless-stopped
    command: [envoy, --config-path, /bootstrap/envoy.json]
    depends_on:
      envoy-bootstrap: {condition: service_completed_successfully}
    volumes: ["bootstrap:/bootstrap:ro"]
    ports: ["127.0.0.1:10000:10000"]

  # The more often one collects its garbage, the more each request costs it.
  fast:
    <<: *backend
    environment: {GOMAXPROCS: "1", GOGC: "400"}

  medium:
    <<: *backend
    environment: {GOMAXPROCS: "1", GOGC: "75"}

  slow:
    <<: *backend
    environment: {GOMAXPROCS: "1", GOGC: "10"}

  traffic:
    image: curlimages/curl:8.14.1
    restart: unless-stopped
    depends_on: [envoy]
    command:
      - --silent
      - --output
      - /dev/null
      - --rate
      - 100/s
      - --header
      - "Host: query"
      - http://envoy:10000/api/v1/query?query=sum_over_time(vector(1)%5B3h:1s%5D)&n=[1-1000000000]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/alerts.yaml:/etc/prometheus/alerts.yaml:ro
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/evenkeel.json
    volumes:
      - ./grafana-datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ../grafana:/etc/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]

volumes:
  etcd:
  worker-1:
  worker-2:
  backups:
  bootstrap:
