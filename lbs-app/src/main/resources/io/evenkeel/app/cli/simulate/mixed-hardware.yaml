# Machines of three generations, which round robin loads as if they were alike.
endpoints: {count: 200, hardware: [1, 1.2, 1.45]}
clients: {utilization: 0.5}
reports: {noise: 0.02}
