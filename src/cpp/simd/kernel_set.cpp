// Compiled once for each instruction set. PDFAST_ISA names the namespace that holds all of its
// code, and PDFAST_KERNEL_SET the one symbol that others use.
#include "acquire/meter_kernels.hpp"
#include "kernels.hpp"
#include "pulses/window_kernels.hpp"
#include "pulses/window_peaks.hpp"
#include "search/search_kernels.hpp"
#include "search/trace_kernels.hpp"
#include "sources/source_kernels.hpp"
#include "spectrum/gram.hpp"
#include "spectrum/psd.hpp"
#include "spectrum/score.hpp"
#include "spectrum/screen.hpp"
#include "wavelet/coherence.hpp"
#include "wavelet/transform.hpp"

namespace pdfast::PDFAST_ISA {

template <class T>
constexpr Kernels<T> kKernels{psd<T>,
                              gram<T>,
                              ModelPlan<T>::make,
                              ModelPlan<T>::destroy,
                              ModelPlan<T>::prepare_screen,
                              one_class_scores<T>,
                              screen<T>,
                              kernel_sums<T>,
                              window_peaks<T>,
                              wavelet_transform<T>,
                              mirror_features<T>};

}  // namespace pdfast::PDFAST_ISA

namespace pdfast {

extern const KernelSet PDFAST_KERNEL_SET{
    PDFAST_ISA::kKernels<float>,   PDFAST_ISA::kKernels<double>, PDFAST_ISA::view_pulses<double>,
    PDFAST_ISA::coherence<double>, PDFAST_ISA::kTraceKernels,    PDFAST_ISA::kSearchKernels,
    PDFAST_ISA::kWindowKernels,    PDFAST_ISA::kSourceKernels,   PDFAST_ISA::kMeterKernels};

}  // namespace pdfast
