/**
 * Reads YAML that people wrote. A reader walks a {@link io.evenkeel.api.yaml.Document} through typed accessors, and
 * every mistake on the way is collected with its line, so that one run reports them all.
 */
@NullMarked
package io.evenkeel.api.yaml;

import org.jspecify.annotations.NullMarked;
