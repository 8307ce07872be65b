package io.evenkeel.lab.proof;

import com.google.common.base.Ascii;

/** A way of balancing. A peer is a policy of Envoy's own; the others are settings in a service's file. */
enum Contender {
    PER_CONNECTION("One backend per connection", 12, true, """
            {"name": "maglev", "typed_config": {"@type": "%s.maglev.v3.Maglev", "table_size": 1009}}"""),
    ROUND_ROBIN("Round robin", 12, true, """
            {"name": "round_robin", "typed_config": {"@type": "%s.round_robin.v3.RoundRobin"}}"""),
    LEAST_OF_TWO("Least request, two choices", 12, true, """
            {"name": "least_request", "typed_config": {"@type": "%s.least_request.v3.LeastRequest"}}"""),
    LEAST_OF_ALL("Least request, full scan", 12, true, """
            {"name": "least_request", "typed_config": {
              "@type": "%s.least_request.v3.LeastRequest", "selection_method": "FULL_SCAN"}}"""),
    CLIENT_SIDE_WEIGHTS("Client-side weighted round robin", 12, true, """
            {"name": "client_side_weighted_round_robin", "typed_config": {
              "@type": "%s.client_side_weighted_round_robin.v3.ClientSideWeightedRoundRobin",
              "blackout_period": "1s", "weight_update_period": "5s"}}"""),
    WEIGHTED("Evenkeel, `weighted`", 12, false, "picker: weighted"),
    P2C("Evenkeel, `p2c`", 12, false, "picker: p2c"),
    FEWER_MACHINES("Evenkeel, `weighted`, 9 machines", 9, false, "picker: weighted");

    final String title;
    final int machines;
    final boolean isPeer;
    final String settings;

    Contender(String title, int machines, boolean isPeer, String settings) {
        this.title = title;
        this.machines = machines;
        this.isPeer = isPeer;
        this.settings = settings.replace("%s", "type.googleapis.com/envoy.extensions.load_balancing_policies");
    }

    /** Also its cluster's name, and the Host of its requests. */
    String service() {
        return "proof-" + Ascii.toLowerCase(name());
    }
}
