# Clients act late, and reporters smooth their figures.
endpoints: {count: 48, hardware: [1, 1.25, 1.5]}
clients: {delay: 3}
reports: {lag: 2}
