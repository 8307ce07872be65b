package io.evenkeel.lab.performance.scale;

import com.google.common.base.Ascii;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Server;
import java.nio.file.Path;

/** What these benchmarks set side by side. */
enum Version {
    RELEASED,
    CURRENT;

    Server serve(Lab lab) {
        return Server.launchFrom(
                        lab, this == RELEASED ? Path.of(Peer.EVENKEEL_RELEASED.program()) : Product.LAUNCHER, "serve")
                .awaitReady();
    }

    @Override
    public String toString() {
        return Ascii.toLowerCase(name());
    }
}
