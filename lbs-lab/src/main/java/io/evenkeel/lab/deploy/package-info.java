/**
 * Checks the files of {@code deploy/} with the tools that read them. Where a file holds one of the product's command
 * lines, that line is run or parsed too, so that a renamed flag fails here and not in a user's cluster.
 */
@NullMarked
package io.evenkeel.lab.deploy;

import org.jspecify.annotations.NullMarked;
