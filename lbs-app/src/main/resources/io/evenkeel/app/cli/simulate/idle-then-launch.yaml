# The machines idle, each at its own upkeep, and only CPU is reported. Then the service is launched.
endpoints: {count: 20, hardware: [1, 1.4], least_background: 0.01, background: 0.05}
clients: {utilization: 0.6}
reports: {most_noise: 0.1, inflight: false, requests: false}
events:
  - {at: 0, kind: demand, value: 0}
  - {at: 60, kind: demand, value: 1}
