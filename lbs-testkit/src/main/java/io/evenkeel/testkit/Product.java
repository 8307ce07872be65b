package io.evenkeel.testkit;

import java.io.IOException;
import java.util.List;

/** How to run one kind of store. */
sealed interface Product permits Etcd, ZooKeeper {
    String scheme();

    Running start(Seat seat, List<Seat> cluster) throws IOException;

    boolean serves(Seat seat);

    boolean leads(Seat seat);
}
