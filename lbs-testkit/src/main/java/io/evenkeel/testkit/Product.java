package io.evenkeel.testkit;

import java.io.IOException;
import java.util.List;

/** How to run one kind of store. */
sealed interface Product permits Etcd, ZooKeeper {
    String scheme();

    Running start(MemberSlot slot, List<MemberSlot> cluster) throws IOException;

    boolean serves(MemberSlot slot);

    boolean leads(MemberSlot slot);
}
