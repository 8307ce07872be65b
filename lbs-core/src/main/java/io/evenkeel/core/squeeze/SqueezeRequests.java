package io.evenkeel.core.squeeze;

import io.evenkeel.api.Address;
import io.evenkeel.control.squeeze.Squeeze;
import io.evenkeel.db.Codec;
import io.evenkeel.db.Folder;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.proto.v1.SqueezeRequest;
import java.io.IOException;
import java.time.Duration;

/** Operators' requests for squeeze tests, by service. Earlier releases do not read the folder. */
public final class SqueezeRequests implements Codec<SqueezeRequest> {
    /** A test ends when its request has not been renewed for this long. */
    public static final Duration LEASE = Duration.ofSeconds(15);

    private SqueezeRequests() {}

    public static Folder<SqueezeRequest> in(RoutingDb db) {
        return db.folder("squeezes", new SqueezeRequests());
    }

    @Override
    public int format() {
        return 1;
    }

    @Override
    public byte[] encode(SqueezeRequest request) {
        return request.toByteArray();
    }

    /** Checks it, so that its owner need not. */
    @Override
    public SqueezeRequest decode(int format, byte[] bytes) throws IOException {
        SqueezeRequest request = SqueezeRequest.parseFrom(bytes);
        return request.toBuilder()
                .setAddress(Address.parse(request.getAddress()).toString())
                .setSlowdown(Squeeze.checkedSlowdown(request.getSlowdown()))
                .build();
    }
}
