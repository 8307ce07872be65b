/** Measures what a large service costs its clients and their worker, beside the last release. */
@NullMarked
package io.evenkeel.lab.performance.scale;

import org.jspecify.annotations.NullMarked;
