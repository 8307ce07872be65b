# The name stands for every container that has it, so `docker compose up --scale slow=2` needs no edit here.
endpoints: ["query:9090"]
scrape: true
health_check: {http: /-/ready}
