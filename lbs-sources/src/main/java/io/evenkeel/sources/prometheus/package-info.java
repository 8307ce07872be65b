/** Reads numbers from Prometheus pages, with the part of PromQL that makes sense for one page. Nothing here opens a connection or reads a clock. */
@NullMarked
package io.evenkeel.sources.prometheus;

import org.jspecify.annotations.NullMarked;
