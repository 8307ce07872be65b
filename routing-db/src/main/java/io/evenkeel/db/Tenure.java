package io.evenkeel.db;

/**
 * What a member owns, for as long as the roster stays as it is. It may already be out of date, so every write must
 * carry the fence. When the fence differs from the last tenure's, another member may have held any key in between.
 */
public record Tenure(Member self, Roster roster, Fence fence) {
    public boolean owns(String key) {
        return roster.ownerOf(key).filter(self::equals).isPresent();
    }
}
