package io.evenkeel.sources.kubernetes.access;

import io.fabric8.kubernetes.client.internal.SSLUtils;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;

/**
 * Starts TLS with the client certificate of the moment, and asks for the name that the kubeconfig gives. OkHttp dials for itself,
 * and so uses only the first method.
 */
final class ApiSocketFactory extends SSLSocketFactory {
    private final String serverName;
    private final TrustManager trust;
    private final CredentialCache credentials;

    ApiSocketFactory(String serverName, TrustManager trust, CredentialCache credentials) {
        this.serverName = serverName;
        this.trust = trust;
        this.credentials = credentials;
    }

    @Override
    public Socket createSocket(Socket plain, String host, int port, boolean autoClose) throws IOException {
        return SSLUtils.sslContext(credentials.get().keys().toArray(KeyManager[]::new), new TrustManager[] {trust})
                .getSocketFactory()
                .createSocket(plain, serverName, port, autoClose);
    }

    @Override
    public Socket createSocket(String host, int port) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress local, int localPort) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Socket createSocket(InetAddress host, int port) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) {
        throw new UnsupportedOperationException();
    }

    @Override
    public String[] getDefaultCipherSuites() {
        return ((SSLSocketFactory) getDefault()).getDefaultCipherSuites();
    }

    @Override
    public String[] getSupportedCipherSuites() {
        return ((SSLSocketFactory) getDefault()).getSupportedCipherSuites();
    }
}
