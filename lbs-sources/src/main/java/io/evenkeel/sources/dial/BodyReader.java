package io.evenkeel.sources.dial;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpResponse;

/** Takes the body of a response as it arrives, on an I/O thread. Whatever it throws fails the request. */
public interface BodyReader {
    BodyReader NONE = new BodyReader() {
        @Override
        public boolean begin(HttpResponse head) {
            return false;
        }

        @Override
        public void read(ByteBuf part) {}
    };

    /** Returns whether it wants the body. If not, the request ends here. */
    boolean begin(HttpResponse head);

    /** The part is decompressed, and is released afterwards. */
    void read(ByteBuf part) throws Exception;
}
