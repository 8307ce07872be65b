# Clients ask for two shards, one twice as much as the other. Each is levelled within itself.
endpoints: {count: 40, hardware: [1, 1.4]}
clients: {utilization: 0.45}
shards: [2, 1]
