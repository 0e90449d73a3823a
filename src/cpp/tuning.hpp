// Every tuning constant, with how it was found.
#pragma once

#include <cstddef>

namespace pdfast {

constexpr double kTurn = 6.283185307179586;  // radians

// Starting a thread takes about 50 us; this many operations take about three times as long.
constexpr double kOperationsPerThread = 1e7;

// Polling takes the interpreter's lock, which can cost 5 ms. Ctrl-C still feels immediate.
constexpr int kPollMilliseconds = 100;

// Samples in one task of a batch: 20 to 200 us of work, against 30 ns to take the task.
constexpr std::size_t kSamplesPerTask = 1 << 16;

// No more than this is prefetched, so that long pulses do not flush the cache.
constexpr std::size_t kCacheLineBytes = 64, kMostPrefetchBytes = 1 << 15;

// A pass along one trace prefetches this far ahead.
constexpr std::size_t kPrefetchAheadBytes = 4096;

// Rows in one strip of a Gram matrix. At 101 bins their spectra take a fifth of a 1 MB L2 cache.
constexpr std::size_t kGramStripRows = 128;

// A pulse scored alone, with the support vectors along the lanes, costs at most as much as this
// many lanes of a full tile. It waits on two chains of sums, and uses each load once.
constexpr std::size_t kSinglePulseLanes = 4;

// A plan keeps its working memory between calls for pulses up to this long: 700 bytes a sample.
constexpr std::size_t kLongestKeptWorkspace = 1 << 14;

// Rounds of k-means that group the support vectors for the screen.
constexpr std::size_t kGroupingRounds = 8;

// A bin under this share of a pulse's power is rounding error. Bins that are exactly zero come
// out of the float32 FFT below 1e-14; the floor also has to keep float64 within 1e-12.
constexpr double kSpectrumFloor = 1e-13;

// Smoothed wavelet power under this share of the channel's variance counts as no power. Rounding
// in float32 leaves up to 1e-13. Both precisions use it, so that they agree on noise-free pulses.
constexpr double kWaveletPowerFloor = 1e-12;

// A sample on the wrong side of the phase mask moves a feature by up to 1 / L. So records under
// this length get grids this much finer, which makes that five times as rare.
constexpr std::size_t kShortRecord = 1500;
constexpr double kShortRecordOversampling = 1.5;

// A coarse row of a transform is interpolated from a grid of at least this many points a scale.
constexpr double kInterpolationStepsPerScale = 6.4;

// Samples whose interpolation weights are held at once: at most 20 kB with AVX2, for the L1 cache.
constexpr std::size_t kInterpolationBlock = 256;

// The plan of a transform is kept for the next call up to this length. It then takes under 8 MB.
constexpr std::size_t kLongestKeptTransform = 8192;

// Coarse rows share their weights within a task of about this many cells, or of ten rows.
constexpr std::size_t kCellsPerWaveletTask = 1 << 17;

// How finely a wavelet row of scale s is worked. Each error is relative to the local power.
template <class T>
struct WaveletAccuracy;

template <>
struct WaveletAccuracy<float> {
  static constexpr double bandwidth = 12;          // bins up to 12 / s; the wavelet is 2e-8 there
  static constexpr double steps_per_scale = 2;     // aliasing exp(-(2 pi 2)^2 / 6) = 4e-12
  static constexpr double smoothing_reach = 6;     // sigmas; 3e-4 beside a pulse of 60 dB
  static constexpr double negative_bandwidth = 0;  // and down to minus this over s
  static constexpr double wavelet_reach = 6;       // scales from its centre, where it is 2e-8

  // The Kaiser-Bessel kernel reaches this many steps, and aliases 3e-7. Its series has these terms.
  static constexpr double kaiser_reach = 3.5, kaiser_beta = 17.3;
  static constexpr std::size_t kaiser_terms = 22;
  // With more grid points a sample than this, one FFT of the whole row costs less.
  static constexpr double densest_grid = 0.4;
  // Each grid needs weights of its own, so one serves scales that differ by up to this factor.
  static constexpr std::size_t grid_ratio = 2;
};

template <>
struct WaveletAccuracy<double> {
  static constexpr double bandwidth = 15;
  static constexpr double steps_per_scale = 2.5;
  static constexpr double smoothing_reach = 8;
  static constexpr double negative_bandwidth = 2.5;
  static constexpr double wavelet_reach = 8.5;

  static constexpr double kaiser_reach = 7, kaiser_beta = 33.3;  // aliasing 1e-14
  static constexpr std::size_t kaiser_terms = 46;
  static constexpr double densest_grid = 0.2;
  static constexpr std::size_t grid_ratio = 4;
};

// Measuring a window, and the level trigger.

// A window's baseline is the mean of its first tenth, or of its last if the first strays this many
// times as far from its mean.
constexpr std::size_t kBaselineShare = 10;
constexpr double kBusierHead = 3;

// A pulse's first lobe is the first to reach this share of its peak. On four measured sets that
// gives the instrument's own sign for 98% of the discharges or more; the peak's sign gives 71%.
constexpr float kFirstLobe = 0.4f;

// That share moves, in steps of this size and by up to this many, once this many pulses have a lobe
// within so many steps of it, and that is this many times more than lie anywhere else on each side.
constexpr float kLobeShareStep = 0.02f;
constexpr std::size_t kFarthestLobeShares = 9, kNearLobeShares = 2;
constexpr double kFewestDoubtfulLobes = 4, kLobeCrowding = 4;

// A sample is near a window's peak from this share of that. A fingerprint takes this many samples.
constexpr float kNearPeak = 0.85f;
constexpr std::size_t kFingerprintSamples = 64;

// A window fades out between these shares of the way to the next pulse.
constexpr float kOwnShare = 0.4f, kFadedShare = 0.7f;

// Samples in the median of a record's baseline, which is then within a sixth of the noise's RMS.
constexpr std::size_t kBaselineSamples = 63;

// Noise can lift a sample of a slowly decaying tail above all those near it. If a larger pulse came
// within this many reaches, a new one has to stand this far above the signal just before it.
constexpr std::size_t kRingingReaches = 4;
constexpr float kStandOut = 1.5f;

// The automatic trigger. Its figures were chosen on measured antenna records, under radio.

// With its margins, a span fills nine blocks of the notch's convolution. A margin holds the notch's
// reach, an echo's, and a long pulse. The shortest span holds kSegments.
constexpr std::size_t kSpan = 17 << 14, kSpanMargin = 6144, kShortestSpan = 1 << 16;

// A tick is about a degree of the mains. The knots of the drift follow hum, and lie far enough
// apart to pass over a pulse. A square wave of 1 kHz holds its level for longer than a step has to.
constexpr double kTicksASecond = 16000, kKnotsASecond = 8000, kStepHoldSeconds = 3e-4;
constexpr std::size_t kLongestTick = 1 << 14, kWidestKnotSpacing = 1 << 14;

// The search takes about this many operations a sample, and keeps the memory of this many threads.
constexpr double kSearchOperations = 100;
constexpr std::size_t kSpareWorkspaces = 8;

// Differences under this share of the largest sample are float32's rounding.
constexpr float kRounding = 4e-7f;

// The converter's step is sought among this many values. A pulse has more steps than this: a single
// step bends the signal by two. A signal that changes in more than this share of its samples
// flickers: pulses of one sample would have to lie under a dead time apart.
constexpr std::size_t kStepValues = 256;
constexpr float kLeastPulseSteps = 2.5f, kLeastSlowSteps = 0.01f, kFlickerSteps = 1.5f;
constexpr double kFlickerShare = 0.025;

// A signal has noise if this share of it bends in runs of this many blocks, which is longer than a
// short pulse. In such a signal, this many straight blocks are a lost buffer.
constexpr double kNoisyShare = 0.25;
constexpr std::size_t kNoisyBlocks = 16, kLostBlocks = 2;
constexpr double kLostChance = 1e-9;  // that noise leaves such a run straight

// Means in the median of each knot of the drift.
constexpr std::size_t kKnotValues = 16;

// The drift is continued by up to two knots, which is four times as far off as one knot is.
// That error steps at the very end. Further in it is smooth, and the filters pass this share of it.
constexpr float kDriftErrors = 5, kDriftErrorNearEnd = 0.01f;

// A line bridges what was lost. Beside its kinks, the drift is off by this share of a knot's rise.
constexpr float kBridgeErrors = 0.5f;

// Segments of the background's spectrum. With 2048 samples, under half as many faint pulses are
// found beneath a switching supply's comb. Twice as many segments find no more.
constexpr std::size_t kLongestSegment = 4096, kShortestSegment = 256;
constexpr std::size_t kSegments = 16, kFewestSegments = 12;

// A background that swells with the mains has up to this many times its lower quartile's energy.
constexpr float kUsualOverQuiet = 3;

// A line stands this far above the floor, which the scatter of 16 segments seldom does. The notch
// leaves about this many lags around a pulse alone. A floor spans two lines' widths to each side.
constexpr float kLineOverFloor = 2;
constexpr std::size_t kNotchNearLags = 48, kLeastFloorReach = 8;

// The notch's FFT is this many times its reach. From 7 to 15 the time a sample is within a tenth.
// A span has room after it for the last block.
constexpr std::size_t kNotchFftReaches = 10,
                      kSpanPadding = (kNotchFftReaches - 1) * kLongestSegment;

// The round pulse is a Gaussian of this standard deviation, in samples at half the rate.
constexpr float kRoundPulseDeviation = 1.0f;

// A filter has to leave this much less of the noise's power than a shorter one, to be worth its
// time. That is 3% of a pulse's height. On white noise, 33 taps gain nothing.
constexpr double kWorthwhileGain = 1.06;

// The ridge keeps a matched filter's gain within what float32 can carry.
constexpr double kMatchingRidge = 1e-6;

// Lines are a train of pulses if, in this many samples, they peak at so many standard deviations.
constexpr std::size_t kTrainSamples = 2048;
constexpr float kTrainPlainDeviations = 12, kTrainSharpDeviations = 8;

// For Gaussian noise, the standard deviation over the median magnitude.
constexpr float kMedianToDeviation = 1.4826f;

// A threshold serves a group of samples. The typical peak is the median of its blocks' peaks.
constexpr std::size_t kGroup = 2048, kPeakBlock = 128;

// A threshold is at least this many typical peaks, which allows for bursts in the background, and
// this many standard deviations. White noise passes some band's about once in 10^8 samples.
constexpr float kThresholdPeaks = 2.3f, kThresholdDeviations = 6;

// A band at half the rate has half the chances to pass, so its threshold is this much lower.
constexpr float kDeviationsAnOctave = 0.2f;

// Dense pulses would hide themselves by setting the typical peak. If it is over the first of these
// numbers of standard deviations, it is taken to be the second, which is that of white noise.
constexpr float kMostPeakDeviations = 4.5f, kUsualPeakDeviations = 2.8f;

// Two standard deviations above the threshold, noise hides one pulse in forty at most.
constexpr float kSureOverThreshold = 1.32f;

// Under this strength a pulse has faded. White noise is above it in one cell of two hundred.
constexpr float kFadedStrength = 0.6f;

// A new pulse rises this many times above the pause before it: a ringing wave rises at most 2.4
// times within two cells. Within an event, what is this many times smaller is a part of the tail.
constexpr float kRise = 4, kTailRatio = 6;
constexpr std::size_t kShortestPauseCells = 3, kLongestPauseCells = 128;

// Short pulses are parted in steps of this many samples. The pause between two lasts at least this
// many steps, and the second takes up to this many to rise. It rises kRise times; or from under
// kFadedStrength to this strength.
constexpr std::size_t kFineCell = 4, kFinePause = 4, kFineRise = 2;
constexpr float kClearStrength = 1.5f;

// Measured pulses have lumps of up to a fifth of their height, as far as 400 samples after them.
constexpr float kWakeRatio = 3;
constexpr std::size_t kShortestWakeCells = 28, kLongestWakeCells = 128;

// From this strength on, the cleaned signal itself shows where a pulse's crest is.
constexpr float kPlainCrestStrength = 1.5f;

// A pulse's length is the time for which it stays within this share of its peak.
constexpr float kLengthShare = 0.05f;

// An echo is worked out from this many cells of a pulse. It is known only roughly, so it counts
// this many times, and an event needs this strength beyond that.
constexpr std::size_t kEchoGateCells = 16;
constexpr float kEchoMargin = 1.5f, kLeftBesideEcho = 0.8f;

// Lines peak at up to this many times their RMS.
constexpr float kPulseOverLines = 6;

// The top of a square wave sags by less than this share of its step.
constexpr double kStepSag = 0.1;

// The acquirer.

// This rate stands in for one that is unknown.
constexpr double kUsualRate = 50e6;

// With no window given, the first pulses choose one that is about twice as long as most of them.
constexpr std::size_t kPulsesThatChoose = 64, kNarrowestWindow = 64, kWidestWindow = 4096;

// The level trigger's baseline runs straight across a block. At kKnotsASecond it misses a 60 Hz
// wave by 0.03% of its peak. A block also has to be well longer than a pulse, or it would follow
// that.
constexpr std::size_t kShortestBlock = 512, kUsualLongestBlock = 2048, kLongestBlock = 4096;

// About four seconds of ticks are kept, in runs of a dozen mains cycles. A run shows only a sliver
// of a slow voltage, so some single ticks are kept too.
constexpr std::size_t kKeptTicks = 1 << 16, kTickRun = 1 << 12, kKeptSingleTicks = 1 << 13;

// The signal's health is read from this many stretches of this length.
constexpr std::size_t kKeptStretches = 2048, kStretchSamples = 256;

// The meter's filter settles for at least this many responses. It works on blocks of about
// this many samples, and keeps the largest peak of this many responses. A pulse may own this many.
constexpr std::size_t kMeterRunIn = 6, kMeterBlock = 1 << 17, kMeterStepCells = 256;
constexpr std::size_t kMostOwnedCells = 32;

// The sync.

// A voltage of 10 to 1000 Hz is followed at about this rate. Slower ones are followed as if time
// ran 30 and 1000 times as fast, which reaches 0.01 Hz.
constexpr double kLowestMainsHz = 10, kHighestMainsHz = 1000, kSyncRate = 50e3;
constexpr double kSlownesses[] = {1, 30, 1000};

// The tracker works at fixed places in the stream, this far apart, so that chunks change nothing.
constexpr double kSyncStepSeconds = 0.02;

// Cycles that it takes to find the sync: in a stream that goes on, and in a whole record.
constexpr double kCyclesToLock = 2.4, kFewestCycles = 0.9;

// A sine has to explain this share of the variance. That of a square wave explains 0.81.
constexpr double kLeastSineShare = 0.5;

// A cycle that differs from the one before by more than this share means that the sync was lost.
constexpr double kCycleJitter = 0.1;

// A second harmonic of this share of the fundamental moves a zero crossing by up to 8 degrees. The
// mains has under 2%, a full-wave rectifier 20%, and a half-wave one 42%. A square wave has sharp
// edges whatever its duty, and from 44 to 56% up to the second share. Two levels explain the third.
constexpr double kMostEven = 0.07, kMostEvenOfSquare = 0.19, kSquareShare = 0.9;

// A wave is a ripple if it is under this share of the level that it rides on, or if the sync spans
// this many times its swing. A surge does not count if this share of the time was followed.
constexpr double kLeastOverOffset = 0.005, kMostWander = 3, kFollowedShare = 0.75;

// The sync's level is its mean over this time, in which a ripple of 50 Hz cancels.
constexpr double kLevelSeconds = 0.02;

// Edges are sought in cells of about this time, and blocks of this many. In an edge the voltage
// moves by this many times what is usual in its block, and by this share of its span so far.
constexpr double kEdgeCellSeconds = 5e-7;
constexpr std::size_t kEdgeBlockCells = 256;
constexpr float kEdgeOverUsual = 5, kEdgeShare = 0.02f;

// A direct voltage has a ripple of up to this share, from peak to peak.
constexpr double kMostRipple = 0.2;

// A cycle is clipped if its RMS is over this share of its peak: a sine has 0.707, a flat-topped
// mains up to 0.75. Or if a crest is flat: it spends this share of the cycle within this depth of
// its top, and that is this share of its time within four times the depth. A sine's is half.
constexpr double kClippedRms = 0.77, kFlatTime = 0.08, kFlatDepth = 0.005, kFlatShare = 0.8;

// A wave that two levels explain so well is square by design.
constexpr double kTrueSquareShare = 0.97;

// Patterns.

// Patterns are sought in this many harmonics of the voltage, at phases in this many steps. The
// second harmonics are those of one lobe, of two, and of the same on three phases.
constexpr std::size_t kHarmonics = 12, kPhaseSteps = 4096;
constexpr std::size_t kLobeHarmonics[] = {1, 2, 3, 6};

// With this many, whole cycles are the trials of a test, which bursts cannot fool.
constexpr std::size_t kManyCycles = 20;

// A cycle counts towards a swell if this share of it was watched. Its ends are this share of it.
constexpr double kWholeCycle = 0.75, kCycleEnd = 0.02;

// A swell has to repeat in this share of the cycles, or in this many. A step in the noise does not.
constexpr double kRepeatingShare = 0.6, kRepeatingCycles = 8;

}  // namespace pdfast
