package io.evenkeel.db;

import io.evenkeel.api.Names;

/**
 * A process in a group.
 *
 * @param name decides which keys it owns, so a process that returns under its name gets the same ones
 * @param address where other roles dial it; empty if they do not
 */
public record GroupMember(String name, String address) {
    public GroupMember {
        Names.requireName("name", name);
    }
}
