/* Gives the user's flags back to the rest of the file. */
#ifdef TENSOR_FAST_MATH
#undef isnan
#undef isinf
#undef isfinite
#pragma pop_macro("isnan")
#pragma pop_macro("isinf")
#pragma pop_macro("isfinite")
#endif

#ifdef TENSOR_PRIVATE_MINDS_NAN
#undef static
#pragma GCC diagnostic pop
#endif

#ifdef __clang__
#pragma clang diagnostic pop
#endif

#ifdef _MSC_VER
#pragma warning(pop)
#endif

#ifdef TENSOR_CONTROLS_FLOATS
#pragma float_control(pop)
#elif defined(__GNUC__) && !defined(__clang__)
#pragma GCC pop_options
#endif
