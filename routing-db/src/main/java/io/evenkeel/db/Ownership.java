package io.evenkeel.db;

/**
 * What a member owns, for as long as the view stays as it is. It may already be out of date, so every write must
 * carry the fence. When the fence differs from the last ownership's, another member may have held any key in between.
 */
public record Ownership(GroupMember self, GroupView groupView, Fence fence) {
    public boolean owns(String key) {
        return groupView.ownerOf(key).filter(self::equals).isPresent();
    }
}
