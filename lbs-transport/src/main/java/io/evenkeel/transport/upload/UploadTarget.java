package io.evenkeel.transport.upload;

/** An {@link UploadServer} as proxies know it: the name that it answers to, and the address of its HTTP listener. */
public record UploadTarget(String name, String address) {}
