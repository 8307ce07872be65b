package io.evenkeel.sources.kubernetes;

import io.fabric8.kubernetes.api.model.HasMetadata;

/** Names one object of a kind. */
record Key(String namespace, String name) {
    static Key of(HasMetadata object) {
        return new Key(
                object.getMetadata().getNamespace().intern(),
                object.getMetadata().getName());
    }

    @Override
    public String toString() {
        return namespace + "/" + name;
    }
}
