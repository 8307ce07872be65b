/** The robust statistics and the arithmetic on weights that several stages share. It knows nothing of endpoints. */
@NullMarked
package io.evenkeel.control.statistics;

import org.jspecify.annotations.NullMarked;
