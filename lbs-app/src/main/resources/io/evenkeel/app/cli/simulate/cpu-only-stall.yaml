# Only CPU is reported. One endpoint stalls on I/O for a while, and so looks like a fast one.
endpoints: {count: 20, hardware: [1, 1.4]}
reports: {inflight: false, requests: false}
events:
  - {at: 40, kind: stall, value: 8}
  - {at: 80, kind: stall, value: 1}
