# The name stands for every container of `hello`, so `docker compose up --scale hello=5` needs no edit here.
endpoints:
  - address: hello:80
