package io.evenkeel.transport.access;

import io.evenkeel.api.InvalidValueException;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.channel.Channel;
import io.netty.handler.codec.http2.Http2SecurityUtil;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SupportedCipherSuiteFilter;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSession;
import javax.net.ssl.TrustManager;
import org.bouncycastle.asn1.x500.RDN;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x500.style.BCStyle;
import org.bouncycastle.asn1.x509.GeneralName;
import org.jspecify.annotations.Nullable;

/** What every listener of a process asks of its callers. */
public final class AccessControl {
    private static final String BEARER = "Bearer ";

    private final Optional<KeyManager> identity;
    private final Optional<ClientCertificates> clients;
    private final Set<String> allowedHosts;
    private final Counter denied;
    private final Set<Runnable> rechecks = ConcurrentHashMap.newKeySet();
    /** Null without an access file. */
    private volatile @Nullable Callers callers;

    AccessControl(
            Optional<KeyManager> identity,
            Optional<ClientCertificates> clients,
            Set<String> allowedHosts,
            MeterRegistry meters) {
        this.identity = identity;
        this.clients = clients;
        this.allowedHosts = Set.copyOf(allowedHosts);
        this.denied = meters.counter("evenkeel.access.denied");
    }

    public boolean encrypts() {
        return identity.isPresent();
    }

    public boolean authenticates() {
        return callers != null || clients.isPresent();
    }

    public boolean takesTokens() {
        return callers != null;
    }

    /** In lower case. */
    public Set<String> allowedHosts() {
        return allowedHosts;
    }

    /**
     * A handshake without a certificate succeeds, because probes have none. {@link #admit} is what turns callers away.
     * Netty's builder is not used: it loads all of Bouncy Castle's algorithms, which would take an agent past its budget.
     */
    public Optional<SslContext> tls(ApplicationProtocolConfig protocols) {
        return identity.map(keys -> new JdkSslContext(
                sslContext(),
                false,
                Http2SecurityUtil.CIPHERS,
                SupportedCipherSuiteFilter.INSTANCE,
                protocols,
                clients.isPresent() ? ClientAuth.OPTIONAL : ClientAuth.NONE,
                null,
                false));
    }

    /** Closes the connection once its certificate is no longer good. */
    public void follow(Channel connection) {
        clients.ifPresent(certificates -> certificates.follow(connection));
    }

    /** For a transport with a TLS stack of its own. It follows its files. */
    public Optional<KeyManager> identity() {
        return identity;
    }

    /** Likewise. Empty unless callers are asked for a certificate. */
    public Optional<TrustManager> clientAuthorities() {
        return clients.map(ClientCertificates::forHandshakes);
    }

    /** Whether the caller has shown a certificate that is no longer good, so that its connection should be closed. */
    public boolean hasLapsed(SSLSession session) {
        return clients.filter(certificates -> certificates.hasLapsed(session)).isPresent();
    }

    /** Runs the task whenever the callers have changed, until the result is run. */
    public Runnable onChange(Runnable recheck) {
        rechecks.add(recheck);
        return () -> rechecks.remove(recheck);
    }

    void setCallers(Callers next) {
        callers = next;
        rechecks.forEach(Runnable::run);
    }

    private SSLContext sslContext() {
        SSLContext context = Credentials.sslContext(identity, clients.map(ClientCertificates::forHandshakes));
        if (clients.isPresent()) {
            // A caller that resumes a session shows the certificate that it had then.
            context.getServerSessionContext().setSessionTimeout(1);
        }
        return context;
    }

    /**
     * Returns the caller, if it has the right. A token, when there is one, decides who that is.
     *
     * @param authorization the header of that name
     */
    public Caller admit(@Nullable String authorization, @Nullable SSLSession session, Right right) {
        try {
            Caller caller = identify(authorization, session);
            caller.require(right);
            return caller;
        } catch (AccessDeniedException e) {
            denied.increment();
            throw e;
        }
    }

    private Caller identify(@Nullable String authorization, @Nullable SSLSession session) {
        Callers known = callers;
        if (known == null) {
            if (clients.isPresent() && certificate(session).isEmpty()) {
                throw AccessDeniedException.unknown("this server needs a client certificate");
            }
            return Caller.UNRESTRICTED;
        }
        if (authorization != null) {
            if (!authorization.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
                throw AccessDeniedException.unknown("the Authorization header must be \"Bearer TOKEN\"");
            }
            return known.forToken(authorization.substring(BEARER.length()).strip())
                    .orElseThrow(
                            () -> AccessDeniedException.unknown("the token is not in this server's --access file"));
        }
        List<String> names = certificate(session)
                .map(AccessControl::names)
                .orElseThrow(() -> AccessDeniedException.unknown("this server needs a bearer token (--token-file)"
                        + (clients.isPresent() ? " or a client certificate" : "")));
        return known.forCertificate(names)
                .orElseThrow(() ->
                        AccessDeniedException.unknown("no caller in this server's --access file has the certificate "
                                + InvalidValueException.printable(String.join(" or ", names))));
    }

    private Optional<X509Certificate> certificate(@Nullable SSLSession session) {
        return clients.flatMap(certificates -> certificates.of(session));
    }

    /** Its URI and DNS names or, only if it has neither, its common name. */
    private static List<String> names(X509Certificate certificate) {
        List<String> names = new ArrayList<>();
        Collection<List<?>> alternatives;
        try {
            alternatives = certificate.getSubjectAlternativeNames();
        } catch (CertificateParsingException e) {
            throw AccessDeniedException.unknown("the client certificate's names cannot be read");
        }
        for (List<?> name : alternatives == null ? List.<List<?>>of() : alternatives) {
            if (name.get(0).equals(GeneralName.uniformResourceIdentifier)
                    || name.get(0).equals(GeneralName.dNSName)) {
                names.add(name.get(1).toString());
            }
        }
        if (names.isEmpty()) {
            for (RDN common : X500Name.getInstance(
                            certificate.getSubjectX500Principal().getEncoded())
                    .getRDNs(BCStyle.CN)) {
                names.add(common.getFirst().getValue().toString());
            }
        }
        return names;
    }
}
