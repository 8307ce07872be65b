# An autoscaler follows an evening's demand, on machines of three generations.
endpoints: {count: 50, hardware: [1, 1.2, 1.45], least_background: 0.03, background: 0.03}
clients:
  utilization: 0.6
  demand: {values: [50, 60, 85, 100, 90, 65, 45], every: 30m}
autoscale: {peak: 0.8, start_up: 1m}
