/**
 * Takes load from the out-of-band ORCA reports that gRPC servers offer. A service's owner holds one stream to each listed
 * endpoint, and turns what comes into measurements. One thread owns all the streams' state.
 */
@NullMarked
package io.evenkeel.sources.orca;

import org.jspecify.annotations.NullMarked;
