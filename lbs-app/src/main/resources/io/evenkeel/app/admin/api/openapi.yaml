openapi: 3.1.0
info:
  title: Evenkeel
  version: "1"
  description: |
    The HTTP API, on `--http`. Workers and proxies answer alike. An aggregator has only the operations tagged
    `config`, `drains` and `process`. `x-right` is the right that a caller needs where `--access` is given.
    Later releases may add fields to an answer.
  license: {name: Apache-2.0, identifier: Apache-2.0}
servers:
  - url: /
security:
  - {}
  - token: []
  - certificate: []

paths:
  /v1/reports:
    post:
      tags: [reports]
      operationId: report
      summary: Report load
      description: The body is accepted whole or not at all. It may also hold one report on each line.
      x-right: report
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/Report"
                - {type: array, items: {$ref: "#/components/schemas/Report"}}
      responses:
        "202":
          description: Accepted.
          content:
            application/json:
              schema: {type: object, required: [accepted], properties: {accepted: {type: integer}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/services:
    get:
      tags: [services]
      operationId: listTables
      summary: Every routing table
      x-right: read
      responses:
        "200":
          description: In order of name.
          content:
            application/json:
              schema:
                type: object
                required: [services, unreachable]
                properties:
                  services: {type: array, items: {$ref: "#/components/schemas/Table"}}
                  unreachable:
                    $ref: "#/components/schemas/Texts"
                    description: Workers that did not answer. Some or all of their services have no load figures.
        default: {$ref: "#/components/responses/Error"}

  /v1/services/{service}:
    parameters: [$ref: "#/components/parameters/service"]
    get:
      tags: [services]
      operationId: getTable
      summary: One routing table
      x-right: read
      responses:
        "200":
          description: What is published, with the owner's latest figures if it can be reached.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Table"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      tags: [services]
      operationId: forgetService
      summary: Remove a service whose endpoints are all gone
      x-right: operate
      parameters: [$ref: "#/components/parameters/force"]
      responses:
        "200":
          description: Removed.
          content:
            application/json:
              schema: {type: object, required: [removed], properties: {removed: {type: string}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/services/{service}/drains/{address}:
    parameters: [$ref: "#/components/parameters/service", $ref: "#/components/parameters/address"]
    get:
      tags: [drains]
      operationId: getDrainProgress
      summary: Whether every connected client has stopped using an endpoint
      x-right: read
      parameters:
        - name: revision
          in: query
          description: That of an earlier answer, so that later changes of weight are not waited for.
          schema: {type: integer, minimum: 0}
      responses:
        "200":
          description: An address that the service does not have is out of rotation.
          content:
            application/json:
              schema:
                type: object
                required: [done, in_rotation, clients, behind, behind_nodes, unreachable]
                properties:
                  done: {type: boolean, description: The endpoint can be stopped.}
                  in_rotation: {type: boolean, description: "While it is, clients are not counted."}
                  revision: {type: integer}
                  clients: {type: integer}
                  behind: {type: integer, description: Clients that have not acknowledged the change.}
                  behind_nodes: {$ref: "#/components/schemas/Texts"}
                  unreachable: {$ref: "#/components/schemas/Texts"}
        default: {$ref: "#/components/responses/Error"}
    put:
      tags: [drains]
      operationId: drain
      summary: Take an endpoint out of rotation
      x-right: operate
      parameters: [$ref: "#/components/parameters/force"]
      responses:
        "200": {$ref: "#/components/responses/Drain"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      tags: [drains]
      operationId: undrain
      summary: Put an endpoint back
      x-right: operate
      responses:
        "200": {$ref: "#/components/responses/Drain"}
        default: {$ref: "#/components/responses/Error"}

  /v1/services/{service}/squeeze:
    parameters: [$ref: "#/components/parameters/service"]
    get:
      tags: [squeeze]
      operationId: getSqueeze
      summary: The running squeeze test, or the last that the service's owner ran
      x-right: read
      responses:
        "200": {$ref: "#/components/responses/Squeeze"}
        default: {$ref: "#/components/responses/Error"}
    post:
      tags: [squeeze]
      operationId: startSqueeze
      summary: Start a squeeze test
      description: It ends unless it is renewed within every 15 s. A 409 says why the service cannot be squeezed now.
      x-right: operate
      parameters:
        - {name: address, in: query, schema: {type: string}, description: "The endpoint. By default, one of median weight."}
        - name: slowdown
          in: query
          schema: {type: number, minimum: 1.5, maximum: 10, default: 3}
          description: The multiple of its usual latency that counts as harm.
      responses:
        "201": {$ref: "#/components/responses/Squeeze"}
        default: {$ref: "#/components/responses/Error"}
    put:
      tags: [squeeze]
      operationId: renewSqueeze
      summary: Keep a squeeze test running
      description: An answer with another `id`, or with none, means that the service has changed owner, which ends the test.
      x-right: operate
      parameters: [{name: id, in: query, required: true, schema: {type: string}}]
      responses:
        "200": {$ref: "#/components/responses/Squeeze"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      tags: [squeeze]
      operationId: stopSqueeze
      summary: Stop a squeeze test
      x-right: operate
      parameters: [{name: id, in: query, schema: {type: string}, description: Only if it is this one.}]
      responses:
        "200":
          description: "`withdrawn` says whether a request for a test was stored."
          content:
            application/json:
              schema: {type: object, required: [withdrawn], properties: {withdrawn: {type: boolean}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/status:
    get:
      tags: [status]
      operationId: getStatus
      summary: Every service in a line, the workers, and any trouble
      x-right: read
      responses:
        "200":
          description: Services come worst max/avg first.
          content:
            application/json:
              schema:
                type: object
                required: [datacenter, troubles, trouble_details, events, workers, services]
                properties:
                  datacenter: {type: string}
                  troubles: {$ref: "#/components/schemas/Texts", description: "In words, without the notices."}
                  trouble_details: {$ref: "#/components/schemas/Troubles"}
                  events: {$ref: "#/components/schemas/Events"}
                  workers: {type: array, items: {$ref: "#/components/schemas/Worker"}}
                  services: {type: array, items: {$ref: "#/components/schemas/Summary"}}
        default: {$ref: "#/components/responses/Error"}

  /v1/status/{service}:
    parameters: [$ref: "#/components/parameters/service"]
    get:
      tags: [status]
      operationId: getServiceStatus
      summary: One service's endpoints, zones and history
      x-right: read
      responses:
        "200":
          description: Every load is in the metric that `load.metric` names.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Detail"}
        default: {$ref: "#/components/responses/Error"}

  /v1/status/{service}/{address}:
    parameters: [$ref: "#/components/parameters/service", $ref: "#/components/parameters/address"]
    get:
      tags: [status]
      operationId: explain
      summary: Why an endpoint has its weight
      x-right: read
      responses:
        "200":
          description: The owner's account.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Explanation"}
        default: {$ref: "#/components/responses/Error"}

  /v1/capacity:
    get:
      tags: [status]
      operationId: listCapacity
      summary: What every fleet can hold, and how many endpoints it needs
      x-right: read
      responses:
        "200":
          description: First those that would not survive their peak, then by what they can spare, then the unknown. Shards are left out.
          content:
            application/json:
              schema:
                type: object
                required: [services]
                properties:
                  services: {type: array, items: {$ref: "#/components/schemas/ServiceCapacity"}}
        default: {$ref: "#/components/responses/Error"}

  /v1/capacity/{service}:
    parameters: [$ref: "#/components/parameters/service"]
    get:
      tags: [status]
      operationId: getCapacity
      summary: What one fleet can hold, and how many endpoints it needs
      x-right: read
      responses:
        "200":
          description: What is not known is null, with the cause in `reason`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ServiceCapacity"}
        default: {$ref: "#/components/responses/Error"}

  /v1/clients:
    get:
      tags: [status]
      operationId: listClients
      summary: xDS streams, what they hold and what they refused
      x-right: read
      parameters:
        - {name: all, in: query, schema: {type: boolean}, description: Those of every worker. A proxy always answers so.}
        - {name: service, in: query, schema: {type: string}, description: Only those that ask for its endpoints.}
        - {name: node, in: query, schema: {type: string}, description: Only those whose node id contains this.}
        - {name: refusing, in: query, schema: {type: boolean}, description: Only those that refused their last update.}
        - {name: limit, in: query, schema: {type: integer, minimum: 0, maximum: 200000, default: 10000}}
        - name: names
          in: query
          schema: {type: integer, minimum: 0, maximum: 200000, default: 200000}
          description: The most resource names to list for each type. A worker lists 100,000 of a type at most, shared among its clients.
      responses:
        "200":
          description: Refusing streams come first.
          content:
            application/json:
              schema:
                type: object
                required: [total, clients, unreachable]
                properties:
                  total: {type: integer, description: Also counts the matches beyond the limit.}
                  clients: {type: array, items: {$ref: "#/components/schemas/Client"}}
                  unreachable: {$ref: "#/components/schemas/Texts", description: Workers whose clients are missing.}
        default: {$ref: "#/components/responses/Error"}

  /v1/config:
    get:
      tags: [config]
      operationId: listConfig
      summary: Every service that has stored settings
      x-right: read
      responses:
        "200":
          description: In order of name.
          content:
            application/json:
              schema:
                type: object
                required: [services]
                properties:
                  services: {type: array, items: {$ref: "#/components/schemas/Stored"}}
        default: {$ref: "#/components/responses/Error"}
    post:
      tags: [config]
      operationId: pushConfig
      summary: Push service files
      x-right: operate
      parameters: [$ref: "#/components/parameters/dry_run"]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [source, files]
              properties:
                source: {type: string, description: Who owns these services.}
                tombstone_time: {type: string, description: "How long settings outlive their file, such as `24h`."}
                folders:
                  $ref: "#/components/schemas/Texts"
                  description: Folders that are given whole, so that a file missing from one is gone.
                files:
                  type: array
                  items:
                    type: object
                    required: [path]
                    properties:
                      path: {type: string}
                      content: {type: string, contentEncoding: base64}
                      unreadable: {type: string, description: "Why it could not be read, in place of `content`."}
      responses:
        "200": {$ref: "#/components/responses/Outcomes"}
        default: {$ref: "#/components/responses/Error"}

  /v1/config/{service}:
    parameters: [$ref: "#/components/parameters/service"]
    get:
      tags: [config]
      operationId: getConfig
      summary: A service's effective settings
      x-right: read
      responses:
        "200":
          description: A service with no file has the defaults, at revision 0.
          content:
            application/json:
              schema:
                allOf: [$ref: "#/components/schemas/Stored"]
                required: [config]
                properties:
                  config: {$ref: "#/components/schemas/Settings"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      tags: [config]
      operationId: purgeConfig
      summary: Remove a tombstoned service's settings now
      x-right: operate
      responses:
        "200": {$ref: "#/components/responses/Outcome"}
        default: {$ref: "#/components/responses/Error"}

  /v1/config/{service}/history:
    parameters: [$ref: "#/components/parameters/service"]
    get:
      tags: [config]
      operationId: getConfigHistory
      summary: A service's revisions
      x-right: read
      responses:
        "200":
          description: Newest first.
          content:
            application/json:
              schema:
                type: object
                required: [service, revisions]
                properties:
                  service: {type: string}
                  revisions:
                    type: array
                    items:
                      type: object
                      required: [revision, time, source, cause, config, diff]
                      properties:
                        revision: {type: integer}
                        time: {type: string, format: date-time}
                        source: {type: string}
                        cause: {type: string, description: "The file's path, or what an operator did."}
                        config: {$ref: "#/components/schemas/Settings"}
                        diff: {$ref: "#/components/schemas/Texts"}
        default: {$ref: "#/components/responses/Error"}

  /v1/config/{service}/rollback:
    parameters: [$ref: "#/components/parameters/service"]
    post:
      tags: [config]
      operationId: rollBackConfig
      summary: Go back to an earlier revision
      x-right: operate
      parameters:
        - {name: revision, in: query, required: true, schema: {type: integer}}
      responses:
        "200": {$ref: "#/components/responses/Outcome"}
        default: {$ref: "#/components/responses/Error"}

  /v1/config/{service}/transfer:
    parameters: [$ref: "#/components/parameters/service"]
    post:
      tags: [config]
      operationId: transferConfig
      summary: Give a service to another source
      x-right: operate
      parameters:
        - {name: source, in: query, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Outcome"}
        default: {$ref: "#/components/responses/Error"}

  /v1/config-backup:
    get:
      tags: [config]
      operationId: backUpConfig
      summary: A backup of all settings
      x-right: read
      responses:
        "200":
          description: The backup.
          content:
            application/jsonl: {}
        default: {$ref: "#/components/responses/Error"}

  /v1/config-restore:
    post:
      tags: [config]
      operationId: restoreConfig
      summary: Restore a backup
      x-right: operate
      parameters: [$ref: "#/components/parameters/dry_run"]
      requestBody:
        required: true
        content:
          application/jsonl: {}
      responses:
        "200": {$ref: "#/components/responses/Outcomes"}
        default: {$ref: "#/components/responses/Error"}

  /healthz:
    get:
      tags: [process]
      operationId: checkLiveness
      summary: Liveness
      security: []
      responses:
        "200": {description: The process answers., content: {text/plain: {}}}

  /readyz:
    get:
      tags: [process]
      operationId: checkReadiness
      summary: Readiness
      security: []
      responses:
        "200": {description: "It has read the routing DB and, with `--config`, the files.", content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Error"}

  /metrics:
    get:
      tags: [process]
      operationId: scrape
      summary: Prometheus metrics
      x-right: read
      responses:
        "200": {description: Prometheus text., content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Error"}

  /openapi.yaml:
    get:
      tags: [process]
      operationId: describeApi
      summary: This API, as OpenAPI 3.1
      security: []
      responses:
        "200": {description: This document., content: {application/yaml: {}}}

  /:
    get:
      tags: [process]
      operationId: getDashboard
      summary: The dashboard
      security: []
      responses:
        "200": {description: The page. Its files are under `/assets/`., content: {text/html: {}}}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    certificate: {type: mutualTLS}

  parameters:
    service:
      name: service
      in: path
      required: true
      schema: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._-]*$", maxLength: 253}
    address: {name: address, in: path, required: true, schema: {type: string}, description: An IP address and port.}
    force: {name: force, in: query, schema: {type: boolean}, description: Even if clients would be left with nothing.}
    dry_run: {name: dry_run, in: query, schema: {type: boolean}, description: Only say what would change.}

  responses:
    Squeeze:
      description: The test so far.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Squeeze"}
    Error:
      description: A refusal. A 400 also names the field, its value and what was expected.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: {type: string}
              field: {type: string}
              value: {type: string}
              expected: {type: string}
    Drain:
      description: Stored. The owner follows it.
      content:
        application/json:
          schema:
            type: object
            required: [service, address, drained, changed]
            properties:
              service: {type: string}
              address: {type: string}
              drained: {type: boolean}
              changed: {type: boolean, description: False if it was so already.}
    Outcome:
      description: What became of the service.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Outcome"}
    Outcomes:
      description: What became of each service. A refused file is an `error` of its service, not of the request.
      content:
        application/json:
          schema:
            type: object
            required: [dry_run, services]
            properties:
              dry_run: {type: boolean}
              services: {type: array, items: {$ref: "#/components/schemas/Outcome"}}
              errors: {$ref: "#/components/schemas/Texts", description: Of pushed files that name no service.}
              not_in_backup: {$ref: "#/components/schemas/Texts", description: Services that a restore left alone.}

  schemas:
    Texts: {type: array, items: {type: string}}
    Column: {type: array, items: {type: [number, "null"]}}
    Weights: {type: object, additionalProperties: {type: integer}, description: What each strategy alone would give.}
    Settings: {type: object, additionalProperties: true, description: The keys of a service file.}

    Time: {type: integer, description: Milliseconds since the epoch.}

    Troubles:
      type: array
      description: What is wrong now, worst first.
      items:
        type: object
        required: [kind, severity, cause, affected, total_affected, meanwhile, next_step]
        properties:
          kind: {type: string, description: As in the metric evenkeel_trouble. Later releases add more.}
          severity: {enum: [critical, warning, notice]}
          service: {type: string, description: Absent for a trouble of the datacenter.}
          subject: {type: string, description: Tells apart several of one kind.}
          cause: {type: string}
          affected:
            type: array
            description: The first five endpoints, clients, files or processes.
            items:
              type: object
              required: [name, detail]
              properties:
                name: {type: string}
                detail: {type: string}
          total_affected: {type: integer}
          since: {$ref: "#/components/schemas/Time", description: Absent if only this request found it.}
          meanwhile: {type: string, description: What clients have while it lasts.}
          next_step: {type: string, description: Commands are between backquotes.}

    Events:
      type: array
      description: Oldest first.
      items:
        type: object
        required: [time, kind, label, text]
        properties:
          time: {$ref: "#/components/schemas/Time"}
          kind: {type: string, description: "`owner`, `worker`, `drain`, `revision`, `squeeze`, or a trouble's kind."}
          service: {type: string}
          subject: {type: string}
          began: {type: boolean, description: "For a state that lasts, whether this is its beginning or its end."}
          label: {type: string, description: "A word or two, for a chart."}
          text: {type: string}

    Figures:
      type: object
      properties:
        cpu: {type: number, minimum: 0, description: A fraction of what the endpoint may use. It can exceed 1.}
        gpu: {type: number, minimum: 0}
        utilization: {type: number, minimum: 0}
        inflight: {type: number, minimum: 0, description: The mean since the last report.}
        rps: {type: number, minimum: 0, description: All requests per second.}
        eps: {type: number, minimum: 0, description: Failed requests per second.}

    Report:
      description: One without figures is a heartbeat.
      allOf: [$ref: "#/components/schemas/Figures"]
      required: [service, address]
      properties:
        service: {type: string}
        address: {type: string, description: An IP address and port.}
        hostname: {type: string}
        zone: {type: string}
        labels: {type: object, maxProperties: 16, additionalProperties: {type: string}, description: "For splits and shards, such as version."}
        instance: {type: string, description: Changes when the process restarts. A new one is a newcomer.}
        draining: {type: boolean}
        time: {type: string, format: date-time, description: Only orders one endpoint's reports and exposes repeats.}

    Endpoint:
      type: object
      required: [address, hostname, zone, weight, state]
      properties:
        address: {type: string}
        hostname: {type: string}
        zone: {type: string}
        weight: {type: integer, description: "The mean is about 10,000. It is 0 out of rotation."}
        state: {enum: [active, warming, silent, draining]}
        suspect: {type: string, description: "Why its owner does not believe its load, in words. Absent if it does."}

    Row:
      allOf: [$ref: "#/components/schemas/Endpoint", $ref: "#/components/schemas/Figures"]
      properties:
        labels: {type: object, additionalProperties: {type: string}}
        proposals: {$ref: "#/components/schemas/Weights"}

    Table:
      type: object
      required: [service, version, owner, endpoints]
      properties:
        service: {type: string}
        version: {type: integer}
        owner: {type: [string, "null"]}
        max_over_avg: {type: number}
        holding: {type: string, description: Why the last round left the weights alone.}
        skipped_rounds: {type: integer}
        endpoints: {type: array, items: {$ref: "#/components/schemas/Row"}}
        drained: {$ref: "#/components/schemas/Texts", description: The operators' drains that this table obeys.}
        remote:
          type: object
          description: The endpoints of other datacenters.
          additionalProperties: {type: array, items: {$ref: "#/components/schemas/Row"}}

    Worker:
      type: object
      required: [name, address, reachable, services]
      properties:
        name: {type: string}
        address: {type: string}
        reachable: {type: boolean}
        services: {type: integer, description: How many are its to own.}
        streams: {type: integer}
        refusing: {type: integer}

    Summary:
      type: object
      description: What only the owner knows is left out if it does not answer.
      required: [service, config_revision, strategy, states, troubles, trouble_details]
      properties:
        service: {type: string}
        version: {type: integer, description: Of its routing table. Absent if it has only a file so far.}
        owner: {type: string}
        config_revision: {type: integer}
        strategy: {type: object, additionalProperties: {type: number}, description: Each strategy's percentage.}
        states: {type: object, additionalProperties: {type: integer}, description: How many endpoints are in each.}
        suspects: {type: integer, description: "How many endpoints are suspect, whatever their state."}
        max_over_avg: {type: number}
        p95_over_avg: {type: number}
        load:
          type: object
          required: [metric, max, p95, average, p5]
          properties:
            metric: {enum: [cpu, gpu, utilization, inflight]}
            max: {type: number}
            p95: {type: number}
            average: {type: number}
            p5: {type: number}
        holding: {type: string, description: Why the last round left the weights alone.}
        skipped_rounds: {type: integer}
        report_age_seconds: {type: number, description: Of the oldest report.}
        cross_zone_share: {type: number, description: "An estimate, under zone affinity."}
        idle: {type: boolean, description: There is too little traffic for max/avg to mean anything.}
        failing: {type: integer, description: "How many endpoints fail more requests than the others, or in an outage fail most."}
        rps: {type: number, description: The sum over the endpoints that have the figure.}
        eps: {type: number}
        round_robin_max_over_avg: {type: number, description: An estimate. Absent if none can be made.}
        busiest: {type: string, description: An endpoint's address.}
        busiest_since: {$ref: "#/components/schemas/Time"}
        figures_as_of: {$ref: "#/components/schemas/Time", description: "Present only if the figures are old, as while the routing DB is down."}
        split: {$ref: "#/components/schemas/Split"}
        overflow: {$ref: "#/components/schemas/Overflow"}
        troubles: {$ref: "#/components/schemas/Texts", description: "In words, without the notices."}
        trouble_details: {$ref: "#/components/schemas/Troubles"}

    Split:
      type: object
      required: [label, sides]
      properties:
        label: {type: string}
        sides:
          type: array
          description: The one that the others are compared with comes first.
          items:
            type: object
            required: [value, endpoints, wanted_share, share, state]
            properties:
              value: {type: string, description: Of the label. Empty for the rest.}
              endpoints: {type: integer, description: In rotation.}
              wanted_share: {type: number, description: "A fraction, as the settings give it."}
              share: {type: number, description: The fraction that it gets.}
              state: {enum: [ok, empty, warming, too_small, cut]}
              cut_because: {type: string}
              load: {type: number, description: "The mean of its endpoints' CPU, GPU or utilization, whichever is greatest."}
              max_over_avg: {type: number}
              rps: {type: number}
              error_rate: {type: number, description: This and the next two are means over about 60 rounds.}
              inflight: {type: number, description: At each endpoint.}
              seconds_per_request: {type: number}
              cpu_per_request:
                type: object
                description: Relative to the first side, allowing for upkeep and for the machines, with a 95% interval.
                required: [ratio, low, high]
                properties:
                  ratio: {type: number}
                  low: {type: number}
                  high: {type: number}
              not_compared: {type: string, description: Why there is no cpu_per_request.}

    Overflow:
      type: object
      required: [above, share, to]
      properties:
        above: {type: number}
        load: {type: number, description: Absent while it is not measured.}
        share: {type: number, description: "The fraction that leaves, of the traffic that would have stayed."}
        to:
          type: array
          description: In order of preference.
          items:
            type: object
            required: [datacenter, share]
            properties:
              datacenter: {type: string}
              share: {type: number}
              load: {type: number}
              above: {type: number}
              limit: {type: string, description: Why it can take no more.}

    Squeeze:
      type: object
      required: [service, phase, steps]
      properties:
        service: {type: string}
        phase: {enum: [none, baseline, climbing, recovering, ended]}
        id: {type: string}
        address: {type: string}
        factor: {type: number, description: The multiple of its usual weight that the endpoint has now.}
        requests_from: {enum: [endpoints, clients]}
        failed_share: {type: number, description: The part of its pool's requests that the test has been seen to fail.}
        outcome: {type: string, description: "Why it ended, in words."}
        aborted: {type: boolean, description: "If false without a `limit`, traffic ran out first."}
        limit:
          type: object
          required: [rps, sign, confirmed]
          properties:
            rps: {type: number}
            load: {type: number}
            sign: {$ref: "#/components/schemas/SqueezeSign"}
            confirmed: {type: boolean, description: Whether two climbs agree within 10%.}
        steps:
          type: array
          items:
            type: object
            required: [factor, seconds, endpoint, others]
            properties:
              factor: {type: number}
              seconds: {type: number}
              endpoint: {$ref: "#/components/schemas/SqueezeFigures"}
              others: {$ref: "#/components/schemas/SqueezeFigures", description: The mean of the rest of its pool.}
              sign: {$ref: "#/components/schemas/SqueezeSign", description: Present if the step did harm.}

    SqueezeSign: {enum: [errors, queue, load, concurrency, throughput]}

    SqueezeFigures:
      type: object
      properties:
        rps: {type: number, description: Those that did not fail.}
        load: {type: number, description: "The greatest of CPU, GPU and utilization."}
        latency_seconds: {type: number, description: Requests in flight over requests a second.}
        error_rate: {type: number}

    ServiceCapacity:
      allOf: [$ref: "#/components/schemas/Capacity"]
      required: [service]
      properties:
        service: {type: string}
        shards:
          type: array
          description: Present if clients divide the service into shards.
          items:
            allOf: [$ref: "#/components/schemas/Capacity"]
            required: [shard]
            properties:
              shard: {type: string, description: Its labels. Empty for the endpoints that are in none.}

    Capacity:
      type: object
      required: [demand_rps, peak_rps, capacity_rps, endpoints, endpoints_needed, reason]
      properties:
        demand_rps: {type: [number, "null"], description: The median of the last five rounds.}
        peak_rps: {type: [number, "null"]}
        capacity_rps: {type: [number, "null"], description: The demand at which the busiest endpoint is at the target.}
        surviving_rps: {type: [number, "null"], description: The same after the loss that `survive` names.}
        endpoints: {type: integer, description: In rotation.}
        endpoints_needed: {type: [integer, "null"], description: "For the peak, after that loss."}
        endpoints_needed_now: {type: [integer, "null"], description: The same for the present demand.}
        endpoints_spare: {type: [integer, "null"], description: Negative if it is short.}
        endpoints_unavailable: {type: [integer, "null"], description: "Sick or silent. They hold nothing, and are needed on top."}
        survives_peak: {type: [boolean, "null"]}
        safe_target: {type: [number, "null"], description: The mean load that an autoscaler may aim for.}
        round_robin_safe_target: {type: [number, "null"], description: The same under equal weights.}
        machines_saved: {type: [number, "null"], description: "The endpoints between those two targets, at the peak."}
        imbalance: {type: [number, "null"], description: The max/avg that is allowed for.}
        upkeep: {type: [number, "null"], description: The mean endpoint's load without requests.}
        target: {type: [number, "null"]}
        survive: {enum: [zone, endpoint, none, null], description: The loss that is in fact allowed for.}
        peak_window_seconds: {type: [integer, "null"], description: "`capacity.window`, or less if demand has not been watched so long."}
        requests_from: {enum: [endpoints, clients, null]}
        limit:
          type: [object, "null"]
          description: What the last squeeze found.
          required: [address, age_seconds]
          properties:
            address: {type: string}
            rps: {type: number}
            load: {type: number}
            age_seconds: {type: integer}
        reason: {type: [string, "null"], description: Why `capacity_rps` or `endpoints_needed` is null.}

    Detail:
      allOf: [$ref: "#/components/schemas/Summary"]
      required: [datacenter, datacenter_troubles, datacenter_trouble_details, figures, sources, events, zones, history, endpoints]
      properties:
        datacenter: {type: string}
        datacenter_troubles: {$ref: "#/components/schemas/Texts"}
        datacenter_trouble_details: {$ref: "#/components/schemas/Troubles"}
        machines_saved: {type: number, description: "As under /v1/capacity. Until that knows, a first estimate."}
        figures:
          type: array
          description: Those that the service has, and those that it could use.
          items:
            type: object
            required: [figure, origins, endpoints]
            properties:
              figure: {enum: [cpu, gpu, utilization, inflight, rps, eps]}
              origins: {$ref: "#/components/schemas/Texts", description: "Such as `report`, `scrape` or `clients`."}
              endpoints: {type: integer, description: How many in rotation have it.}
              next_step: {type: string, description: What would add it. Present if any endpoint lacks it.}
        sources:
          type: array
          description: What each source of load that the service uses says of its work.
          items:
            type: object
            required: [origin, detail]
            properties:
              origin: {type: string}
              detail: {type: string}
              remedy: {type: string}
        events: {$ref: "#/components/schemas/Events"}
        zones:
          type: array
          items:
            type: object
            required: [zone, endpoints, draining, drained, weight_share]
            properties:
              zone: {type: string}
              endpoints: {type: integer, description: Those in rotation.}
              draining: {type: integer, description: The rest.}
              drained: {type: boolean, description: All of its endpoints were drained or said goodbye.}
              weight_share: {type: number}
              average_load: {type: number}
              max_load: {type: number}
        history:
          type: object
          description: Columns of equal length, oldest first. Null is a gap.
          required: [time, max, p95, average, p5]
          properties:
            time: {type: array, items: {type: integer}, description: Milliseconds since the epoch.}
            max: {$ref: "#/components/schemas/Column"}
            p95: {$ref: "#/components/schemas/Column"}
            average: {$ref: "#/components/schemas/Column"}
            p5: {$ref: "#/components/schemas/Column"}
            metric: {type: array, items: {type: [string, "null"]}, description: What those four are measured in.}
            idle: {type: array, items: {type: boolean}}
            round_robin: {$ref: "#/components/schemas/Column", description: The max/avg that it would give.}
            rps: {$ref: "#/components/schemas/Column"}
            eps: {$ref: "#/components/schemas/Column"}
        endpoints:
          type: array
          items:
            allOf: [$ref: "#/components/schemas/Endpoint"]
            properties:
              labels: {type: object, additionalProperties: {type: string}}
              drained: {type: boolean, description: Present if an operator has drained it.}
              unhealthy: {type: boolean, description: Present if its health check keeps it out of rotation.}
              stalling: {type: boolean, description: Present if it leaves clients' calls waiting.}
              error_rate: {type: number, description: Present if it is failing. The fraction of its requests that fail.}
              hot_since: {$ref: "#/components/schemas/Time", description: Present if its load is well above the mean.}
              load: {type: number}
              rps: {type: number}
              eps: {type: number}
              report_age_seconds: {type: number}

    Explanation:
      allOf: [$ref: "#/components/schemas/Endpoint"]
      required: [service, owner, proposals, ramp, rule, latest, measured, typical]
      properties:
        service: {type: string}
        owner: {type: string}
        proposals: {$ref: "#/components/schemas/Weights"}
        ramp: {type: number, description: "How far slow start has come, from 0 to 1."}
        error_rate: {type: number, description: Present if it is failing.}
        trouble_details: {$ref: "#/components/schemas/Troubles", description: Those of the service that bear on it.}
        rule: {type: string, description: "The bound or rule that set the weight, in words."}
        report_age_seconds: {type: number}
        latest: {$ref: "#/components/schemas/Figures"}
        measured: {$ref: "#/components/schemas/Figures", description: The mean of its reports in the last round.}
        typical: {$ref: "#/components/schemas/Figures", description: The fleet's medians.}
        step:
          type: object
          description: Its controller's last. All but the gain are natural logarithms of ratios.
          required: [error, noise, gain, proportional, integral, derivative, change]
          properties:
            error: {type: number}
            noise: {type: number}
            gain: {type: number}
            proportional: {type: number}
            integral: {type: number}
            derivative: {type: number}
            change: {type: number, description: "The sum of the three terms, within the bounds."}

    Client:
      type: object
      required: [node, zone, agent, peer, delta, holdings]
      properties:
        node: {type: string}
        zone: {type: string}
        agent: {type: string}
        peer: {type: string}
        delta: {type: boolean}
        worker: {type: string, description: When every worker was asked.}
        holdings:
          type: array
          items:
            type: object
            required: [type, wildcard, names, name_count, pending]
            properties:
              type: {enum: [CLUSTER, ASSIGNMENT, LISTENER, ROUTE]}
              wildcard: {type: boolean}
              names: {$ref: "#/components/schemas/Texts"}
              name_count: {type: integer}
              version: {type: [string, "null"], description: The last that it accepted.}
              pending: {type: boolean, description: It has yet to answer a response.}
              refusal: {type: [string, "null"], description: Why it refused the last response.}

    Stored:
      type: object
      required: [service, revision, source, file, held, error, tombstoned_until]
      properties:
        service: {type: string}
        revision: {type: integer}
        source: {type: [string, "null"]}
        file: {type: [string, "null"]}
        held: {type: boolean, description: A rollback or restore stands until the file changes.}
        error: {type: [string, "null"], description: Why the newest file was refused.}
        tombstoned_until: {type: [string, "null"], format: date-time}

    Outcome:
      allOf: [$ref: "#/components/schemas/Stored"]
      required: [effect, diff]
      properties:
        effect: {enum: [created, changed, unchanged, held, tombstoned, revived, removed]}
        diff: {$ref: "#/components/schemas/Texts"}
