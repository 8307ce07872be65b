/**
 * Service files: what one may say, and which files in a folder count. {@code check}, {@code config push} and the
 * aggregator all read them through this package, so they cannot disagree.
 */
@NullMarked
package io.evenkeel.config.file;

import org.jspecify.annotations.NullMarked;
