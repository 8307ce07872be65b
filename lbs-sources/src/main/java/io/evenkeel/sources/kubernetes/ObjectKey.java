package io.evenkeel.sources.kubernetes;

import io.fabric8.kubernetes.api.model.HasMetadata;

/** Names one object of a kind. */
record ObjectKey(String namespace, String name) {
    static ObjectKey of(HasMetadata object) {
        return new ObjectKey(
                object.getMetadata().getNamespace().intern(),
                object.getMetadata().getName());
    }

    @Override
    public String toString() {
        return namespace + "/" + name;
    }
}
