/** What users implement to add a strategy of their own. Their jars name these types, so this package never moves. */
@NullMarked
package io.evenkeel.core.control;

import org.jspecify.annotations.NullMarked;
