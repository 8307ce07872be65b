package io.evenkeel.core.dns;

import com.google.common.base.Ascii;
import com.google.common.net.InetAddresses;
import com.google.common.primitives.Ints;
import io.evenkeel.core.dns.DnsZone.Answer;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Flags;
import org.xbill.DNS.Header;
import org.xbill.DNS.Message;
import org.xbill.DNS.Name;
import org.xbill.DNS.OPTRecord;
import org.xbill.DNS.Opcode;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Record;
import org.xbill.DNS.Section;
import org.xbill.DNS.Type;

/** The protocol around a {@link DnsZone}: it reads a query, and writes an answer that fits what the asker can take. */
public final class DnsServer {
    private static final int WITHOUT_EDNS_BYTES = 512;

    /** HAProxy never turns to TCP, so a datagram may be as large as it asks for, up to what IPv4 can carry. */
    private static final int MAX_DATAGRAM_BYTES = 65_507;

    /** The size of query that we offer to take. */
    private static final int QUERY_BYTES = 1232;

    /** EDNS, and a signature that is ignored. */
    private static final int MAX_ADDITIONAL = 2;

    private final DnsZone zone;
    private final MeterRegistry meters;
    private final DatagramAllowance allowance;

    public DnsServer(DnsZone zone, LongSupplier nanoTime, MeterRegistry meters) {
        allowance = new DatagramAllowance(nanoTime);
        this.zone = zone;
        this.meters = meters;
        List.of("noerror", "nxdomain", "servfail", "refused", "truncated", "limited")
                .forEach(outcome -> meters.counter("evenkeel.dns.queries", "outcome", outcome));
    }

    /** Empty for what is no query at all, so that two servers cannot be made to answer each other for ever. */
    public Optional<byte[]> answer(byte[] bytes, InetAddress asker, boolean overUdp) {
        Header header = queryHeader(bytes).orElse(null);
        if (header == null) {
            count("ignored");
            return Optional.empty();
        }
        Optional<Message> query = parse(header, bytes);
        OPTRecord edns = query.map(Message::getOPT).orElse(null);
        Answer answer = header.getOpcode() != Opcode.QUERY
                ? Answer.error(Rcode.NOTIMP)
                : query.map(valid -> answer(valid, asker)).orElse(Answer.error(Rcode.FORMERR));

        Message response = response(header, query.map(Message::getQuestion), answer);
        if (edns != null) {
            response.addRecord(new OPTRecord(QUERY_BYTES, answer.code() >> 4, 0), Section.ADDITIONAL);
        }
        int datagram = edns == null
                ? WITHOUT_EDNS_BYTES
                : Ints.constrainToRange(edns.getPayloadSize(), WITHOUT_EDNS_BYTES, MAX_DATAGRAM_BYTES);
        Name question = query.map(valid -> valid.getQuestion().getName()).orElse(Name.root);
        boolean limited = overUdp && !allowance.remains(asker, question);
        // If the SRV records do not all fit, this sends none and marks the answer as truncated, since HAProxy
        // would take a part for the whole. Addresses that do not fit are left for the asker to look up.
        byte[] wire = response.toWire(limited ? WITHOUT_EDNS_BYTES : overUdp ? datagram : Message.MAXLENGTH);
        if (overUdp && wire.length > WITHOUT_EDNS_BYTES) {
            allowance.spend(asker, question, wire.length);
        }
        boolean truncated = (wire[2] & 0x02) != 0;
        answer.onSent().accept(!truncated);
        count(truncated ? (limited ? "limited" : "truncated") : Ascii.toLowerCase(Rcode.string(answer.code())));
        return Optional.of(wire);
    }

    private Answer answer(Message query, InetAddress asker) {
        Record question = query.getQuestion();
        if (query.getOPT() != null && query.getOPT().getVersion() > 0) {
            return Answer.error(Rcode.BADVERS);
        }
        if (question.getDClass() != DClass.IN || question.getType() == Type.AXFR || question.getType() == Type.IXFR) {
            return Answer.error(Rcode.REFUSED);
        }
        return zone.answer(question.getName(), question.getType(), InetAddresses.toAddrString(asker));
    }

    private static Message response(Header query, Optional<Record> question, Answer answer) {
        Message response = new Message(query.getID());
        Header header = response.getHeader();
        header.setFlag(Flags.QR);
        header.setOpcode(query.getOpcode());
        header.setRcode(answer.code() & 0xf);
        if (query.getFlag(Flags.RD)) {
            header.setFlag(Flags.RD);
        }
        question.ifPresent(asked -> response.addRecord(asked, Section.QUESTION));
        answer.records().forEach(record -> response.addRecord(record, Section.ANSWER));
        answer.additional().forEach(record -> response.addRecord(record, Section.ADDITIONAL));
        if (answer.code() == Rcode.NOERROR || answer.code() == Rcode.NXDOMAIN) {
            header.setFlag(Flags.AA);
            if (answer.tooLarge()) {
                header.setFlag(Flags.TC);
            } else if (answer.records().isEmpty()) {
                response.addRecord(DnsZone.SOA, Section.AUTHORITY);
            }
        }
        return response;
    }

    private static Optional<Header> queryHeader(byte[] bytes) {
        try {
            return Optional.of(new Header(bytes)).filter(header -> !header.getFlag(Flags.QR));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** The counts are checked first, since the library makes room for as many records as a header claims. */
    private static Optional<Message> parse(Header header, byte[] bytes) {
        if (header.getFlag(Flags.TC)
                || header.getCount(Section.QUESTION) != 1
                || header.getCount(Section.ANSWER) > 0
                || header.getCount(Section.AUTHORITY) > 0
                || header.getCount(Section.ADDITIONAL) > MAX_ADDITIONAL) {
            return Optional.empty();
        }
        try {
            return Optional.of(new Message(bytes));
        } catch (IOException | IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    private void count(String outcome) {
        meters.counter("evenkeel.dns.queries", "outcome", outcome).increment();
    }
}
