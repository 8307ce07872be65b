package io.evenkeel.transport.http3;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;

class RetryTokensTest {
    private static final InetSocketAddress CLIENT = new InetSocketAddress("127.0.0.2", 4000);
    private static final byte[] FIRST_ID = {1, 2, 3, 4, 5, 6, 7, 8};

    private long now;
    private final Ticker ticker = new Ticker() {
        @Override
        public long read() {
            return now;
        }
    };
    private final RetryTokens tokens = new RetryTokens(ticker);
    private final ByteBuf token = Unpooled.buffer();

    @Test
    void aTokenGivesBackTheFirstIdUntilItExpires() {
        tokens.writeToken(token, Unpooled.wrappedBuffer(FIRST_ID), CLIENT);

        now += RetryTokens.LIFETIME.toNanos();
        int offset = tokens.validateToken(token, CLIENT);
        assertThat(ByteBufUtil.getBytes(token, offset, token.readableBytes() - offset))
                .isEqualTo(FIRST_ID);

        now++;
        assertThat(tokens.validateToken(token, CLIENT)).isNegative();
    }

    @Test
    void aClientIsAwaitedUntilItComesBackOrItsTokenExpires() {
        tokens.writeToken(token, Unpooled.wrappedBuffer(FIRST_ID), CLIENT);
        now += RetryTokens.LIFETIME.toNanos() - 1;
        assertThat(tokens.isAnyAwaited()).isTrue();
        tokens.validateToken(token, CLIENT);
        assertThat(tokens.isAnyAwaited()).isFalse();

        tokens.writeToken(token, Unpooled.wrappedBuffer(FIRST_ID), CLIENT);
        now += RetryTokens.LIFETIME.toNanos();
        assertThat(tokens.isAnyAwaited()).isFalse();
    }

    @Test
    void itIsGoodOnlyFromItsAddressAndInItsProcess() {
        tokens.writeToken(token, Unpooled.wrappedBuffer(FIRST_ID), CLIENT);

        assertThat(tokens.validateToken(token, new InetSocketAddress("127.0.0.3", 4000)))
                .isNegative();
        assertThat(tokens.validateToken(token, new InetSocketAddress("127.0.0.2", 4001)))
                .isNegative();
        assertThat(new RetryTokens(ticker).validateToken(token, CLIENT)).isNegative();
    }

    @Test
    void anyChangeSpoilsIt() {
        tokens.writeToken(token, Unpooled.wrappedBuffer(FIRST_ID), CLIENT);

        for (int i = 0; i < token.readableBytes(); i++) {
            assertThat(tokens.validateToken(token.copy().setByte(i, token.getByte(i) ^ 1), CLIENT))
                    .isNegative();
            assertThat(tokens.validateToken(token.slice(0, i), CLIENT)).isNegative();
        }
    }
}
