package io.evenkeel.transport.upload;

/**
 * What a proxy and a server say to each other, on a connection of their own for each attempt.
 *
 * <ol>
 *   <li>The proxy sends the head of a chunked request, and waits for 100 Continue. Until then it has spent no byte of
 *       the upload, and can turn elsewhere.
 *   <li>It sends the body. The server applies the upload only once the last chunk has come.
 *   <li>A server that must stop before that sends the head of a 379, and from then on never applies the upload.
 *   <li>The proxy ends its request where it stands. The body of the 379 is then all of that request's.
 * </ol>
 */
final class UploadProtocol {
    static final int PARTIAL_POST = 379;

    /**
     * The name under which a server registered. In a request it says whom the proxy means, since an address may have
     * passed to another process. In a response it says who answers.
     */
    static final String SERVER = "Evenkeel-Upload-Server";

    /** Whom the proxy admitted, if that caller showed a certificate, which cannot be passed on. */
    static final String ON_BEHALF_OF = "Evenkeel-On-Behalf-Of";

    private UploadProtocol() {}
}
