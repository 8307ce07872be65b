package io.evenkeel.lab.faults;

import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Each store has a class of its own, so that the two wait out their leases side by side. */
@ExtendWith(LabExtension.class)
class EtcdFaultsIT {
    @Test
    void aDatacenterKeepsItsInvariantsThroughFaults(Lab lab) {
        Trial.run(lab, StoreKind.ETCD);
    }
}
