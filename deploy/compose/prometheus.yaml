global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: evenkeel
    static_configs:
      - targets: ["worker-1:18080", "worker-2:18080", "proxy:18080", "aggregator:18080"]
