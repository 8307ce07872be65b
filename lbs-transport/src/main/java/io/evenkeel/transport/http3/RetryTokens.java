package io.evenkeel.transport.http3;

import com.google.common.base.Ticker;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.hash.HashCode;
import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.quic.QuicTokenHandler;
import java.net.InetSocketAddress;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;

/**
 * Has every client prove its address before any state is held for it (RFC 9000, 8.1.2). A token is its time of issue, a
 * signature, and the ID that the client first chose. The key is this process's alone, since the Retry's connection ID
 * brings the token back here.
 */
final class RetryTokens implements QuicTokenHandler {
    static final Duration LIFETIME = Duration.ofSeconds(10);

    private static final int SIGNATURE_BYTES = 32;
    private static final int ID_OFFSET = Long.BYTES + SIGNATURE_BYTES;
    private static final int INVALID = -1;
    private static final int MAX_AWAITED = 4096;

    private final HashFunction signer;
    private final Ticker ticker;

    /** Times count from here, so that they tell nothing of the machine. */
    private final long start;

    /** The first IDs of the clients that have a token, and have yet to come back with it. */
    private final Cache<HashCode, Boolean> awaited;

    RetryTokens(Ticker ticker) {
        byte[] key = new byte[SIGNATURE_BYTES];
        new SecureRandom().nextBytes(key);
        this.signer = Hashing.hmacSha256(key);
        this.ticker = ticker;
        this.start = ticker.read();
        this.awaited = CacheBuilder.newBuilder()
                .ticker(ticker)
                .expireAfterWrite(LIFETIME)
                .maximumSize(MAX_AWAITED)
                .build();
    }

    /** For any thread. */
    boolean isAnyAwaited() {
        awaited.cleanUp();
        return awaited.size() > 0;
    }

    @Override
    public boolean writeToken(ByteBuf out, ByteBuf firstId, InetSocketAddress client) {
        long now = now();
        byte[] id = ByteBufUtil.getBytes(firstId);
        out.writeLong(now).writeBytes(sign(now, client, id)).writeBytes(id);
        awaited.put(signer.hashBytes(id), true);
        return true;
    }

    /** Returns where in the token the first ID begins. */
    @Override
    public int validateToken(ByteBuf token, InetSocketAddress client) {
        if (token.readableBytes() < ID_OFFSET) {
            return INVALID;
        }
        ByteBuf fields = token.duplicate();
        long issued = fields.readLong();
        byte[] signature = ByteBufUtil.getBytes(fields.readSlice(SIGNATURE_BYTES));
        byte[] id = ByteBufUtil.getBytes(fields);
        if (!MessageDigest.isEqual(signature, sign(issued, client, id)) || now() - issued > LIFETIME.toNanos()) {
            return INVALID;
        }
        awaited.invalidate(signer.hashBytes(id));
        return ID_OFFSET;
    }

    @Override
    public int maxTokenLength() {
        return ID_OFFSET + ConnectionIds.LENGTH;
    }

    private long now() {
        return ticker.read() - start;
    }

    private byte[] sign(long issued, InetSocketAddress client, byte[] firstId) {
        byte[] address = client.getAddress().getAddress();
        return signer.newHasher()
                .putLong(issued)
                .putInt(client.getPort())
                .putInt(address.length)
                .putBytes(address)
                .putBytes(firstId)
                .hash()
                .asBytes();
    }
}
