// The everyday part of GoogleTest: tests, fixtures, assertions and --gtest_filter. It compiles in a fraction
// of the time, and brings a `main` for a program that has none.
// A guard, since host/building.py carries only macros over from the precompiled header.
#ifndef ASMVM_GTEST_H
#define ASMVM_GTEST_H

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <exception>
#include <iomanip>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

namespace testing {

class Message {
public:
    template <class T>
    Message& operator<<(const T& value) {
        std::ostringstream stream;
        stream.flags(flags_);
        stream << value;
        flags_ = stream.flags();
        text_ += stream.str();
        return *this;
    }
    Message& operator<<(const Message& other) { return *this << other.text_; }
    Message& operator<<(std::ostream& (*manipulator)(std::ostream&)) { return operator<< <decltype(manipulator)>(manipulator); }
    std::string GetString() const { return text_; }

private:
    std::string text_;
    std::ios_base::fmtflags flags_ = std::ios_base::dec | std::ios_base::boolalpha;
};

class AssertionResult {
public:
    explicit AssertionResult(bool holds) : holds_(holds) {}
    operator bool() const { return holds_; }
    template <class T>
    AssertionResult& operator<<(const T& value) { return message_ << value, *this; }
    std::string message() const { return message_.GetString(); }

private:
    bool holds_;
    Message message_;
};

inline AssertionResult AssertionSuccess() { return AssertionResult(true); }
inline AssertionResult AssertionFailure() { return AssertionResult(false); }

namespace internal {

struct Verdict {
    bool failed, fatal, skipped;
};
inline Verdict verdict;
inline std::string filter = "*";
inline bool lists_tests, runs_disabled;
inline std::string traces;

}  // namespace internal

class Test {
public:
    virtual ~Test() = default;
    static void SetUpTestSuite() {}
    static void TearDownTestSuite() {}
    static void SetUpTestCase() {}
    static void TearDownTestCase() {}
    static bool HasFailure() { return internal::verdict.failed; }
    static bool HasFatalFailure() { return internal::verdict.fatal; }
    static bool IsSkipped() { return internal::verdict.skipped; }

protected:
    virtual void SetUp() {}
    virtual void TearDown() {}

private:
    virtual void TestBody() = 0;
    friend class UnitTest;
};

class TestInfo {
public:
    TestInfo(const char* suite, const char* name, Test* (*make)(), void (*around_suite)(bool))
        : suite_(suite), name_(name), make_(make), around_suite_(around_suite) {
        // The tests of a suite run together.
        TestInfo** place = nullptr;
        TestInfo** end = &first_;
        for (; *end; end = &(*end)->next_) {
            if (!std::strcmp((*end)->suite_, suite)) place = &(*end)->next_;
        }
        if (!place) place = end;
        next_ = *place;
        *place = this;
    }
    const char* name() const { return name_; }
    const char* test_suite_name() const { return suite_; }
    const char* test_case_name() const { return suite_; }

private:
    static inline TestInfo* first_ = nullptr;
    const char *suite_, *name_;
    Test* (*make_)();
    void (*around_suite_)(bool starts);
    TestInfo* next_;
    friend class UnitTest;
};

namespace internal {

// A pattern ends at a colon.
inline bool matches(const char* pattern, const char* name) {
    if (!*pattern || *pattern == ':') return !*name;
    if (*pattern == '*') return matches(pattern + 1, name) || (*name && matches(pattern, name + 1));
    return *name && (*pattern == '?' || *pattern == *name) && matches(pattern + 1, name + 1);
}

inline bool matches_any(const char* patterns, const char* name) {
    const char* colon = std::strchr(patterns, ':');
    return matches(patterns, name) || (colon && matches_any(colon + 1, name));
}

inline bool is_selected(const char* name) {
    if (!runs_disabled && matches_any("DISABLED_*:*.DISABLED_*", name)) return false;
    size_t minus = filter.find('-');
    std::string wanted = filter.substr(0, minus);
    if (minus != std::string::npos && matches_any(filter.c_str() + minus + 1, name)) return false;
    return matches_any(minus ? wanted.c_str() : "*", name);
}

struct Report {
    enum Kind { Success, Failure, Fatal, Skip } kind;
    const char* file;
    int line;
    std::string what;

    void operator=(const Message& message) const {
        if (kind == Success) return;
        (kind == Skip ? verdict.skipped : verdict.failed) = true;
        verdict.fatal |= kind == Fatal;
        std::string more = message.GetString();
        std::printf("%s:%d: %s\n%s\n%s%s%s", file, line, kind == Skip ? "Skipped" : "Failure", what.c_str(), more.c_str(),
                    more.empty() ? "" : "\n", traces.c_str());
    }
};

// The body of a test that host/selection.py took to be filtered out.
inline void left_out() {
    std::printf("This test was not built, since --gtest_filter on the command line leaves it out.\n");
    verdict.failed = true;
}

struct Trace {
    size_t before = traces.size();
    explicit Trace(const Message& message) { traces += "Trace: " + message.GetString() + "\n"; }
    ~Trace() { traces.resize(before); }
};

template <class T>
auto show(const T& value, int) -> decltype(std::cout << value, std::string()) {
    if constexpr (std::is_arithmetic_v<T>) return (Message() << +value).GetString();
    else return (Message() << value).GetString();
}

template <class T>
std::string show(const T&, long) { return "a value of " + std::to_string(sizeof(T)) + " bytes"; }

template <class A, class B, class Holds>
AssertionResult compare(const A& a, const B& b, Holds holds, const char* text) {
    if (holds(a, b)) return AssertionSuccess();
    return AssertionFailure() << "Expected: " << text << "\n  Actual: " << show(a, 0) << " and " << show(b, 0);
}

template <class T>
AssertionResult is(const T& value, bool wanted, const char* text) {
    if (static_cast<bool>(value) == wanted) return AssertionSuccess();
    AssertionResult result = AssertionFailure() << "Expected: " << text << " is " << wanted;
    if constexpr (std::is_same_v<T, AssertionResult>) result << "\n" << value.message();
    return result;
}

// Within four units in the last place.
template <class T>
bool almost_equal(T a, T b) {
    for (int step = 0; step < 4; ++step) a = std::nextafter(a, b);
    return a == b;
}

inline bool same_text(const char* a, const char* b) { return a && b ? !std::strcmp(a, b) : a == b; }

}  // namespace internal

class UnitTest {
public:
    static UnitTest* GetInstance() {
        static UnitTest instance;
        return &instance;
    }
    const TestInfo* current_test_info() const { return current_; }

    int Run() {
        using namespace internal;
        const TestInfo* suite = nullptr;
        int passed = 0, skipped = 0;
        std::string failures;
        auto enter = [&](const TestInfo* next) {
            if (suite && next && same_text(suite->suite_, next->suite_)) return;
            verdict = {};
            if (suite) suite->around_suite_(false);
            if (next) next->around_suite_(true);
            if (verdict.failed) failures += "[  FAILED  ] the set-up or tear-down of a suite\n";
            suite = next;
        };
        for (const TestInfo* test = TestInfo::first_; test; test = test->next_) {
            std::string name = std::string(test->suite_) + "." + test->name_;
            if (!is_selected(name.c_str())) continue;
            if (lists_tests) {
                if (!suite || !same_text(suite->suite_, test->suite_)) std::printf("%s.\n", test->suite_);
                std::printf("  %s\n", (suite = test)->name_);
                continue;
            }
            enter(test);
            std::printf("[ RUN      ] %s\n", name.c_str());
            std::fflush(stdout);
            run(test);
            std::printf("[%s] %s\n", verdict.failed ? "  FAILED  " : verdict.skipped ? "  SKIPPED " : "       OK ", name.c_str());
            if (verdict.failed) failures += "[  FAILED  ] " + name + "\n";
            else ++(verdict.skipped ? skipped : passed);
        }
        if (lists_tests) return 0;
        enter(nullptr);
        std::printf("[  PASSED  ] %d test%s.\n", passed, passed == 1 ? "" : "s");
        if (skipped) std::printf("[  SKIPPED ] %d test%s.\n", skipped, skipped == 1 ? "" : "s");
        std::printf("%s", failures.c_str());
        return !failures.empty();
    }

private:
    void run(const TestInfo* info) {
        using namespace internal;
        verdict = {};
        current_ = info;
        Test* test = info->make_();
        guard(test, &Test::SetUp);
        if (!verdict.fatal && !verdict.skipped) guard(test, &Test::TestBody);
        guard(test, &Test::TearDown);
        delete test;
        current_ = nullptr;
    }

    static void guard(Test* test, void (Test::*step)()) {
#if __cpp_exceptions
        try {
            return (test->*step)();
        } catch (const std::exception& error) {
            std::printf("The test threw an exception: %s\n", error.what());
        } catch (...) {
            std::printf("The test threw an exception.\n");
        }
        internal::verdict.failed = internal::verdict.fatal = true;
#else
        (test->*step)();
#endif
    }

    const TestInfo* current_ = nullptr;
};

inline void InitGoogleTest(int* count, char** words) {
    if (const char* filter = std::getenv("GTEST_FILTER")) internal::filter = filter;
    int kept = 0;
    for (int i = 0; i < *count; ++i) {
        if (std::strncmp(words[i], "--gtest_", 8)) words[kept++] = words[i];
        else if (!std::strncmp(words[i], "--gtest_filter=", 15)) internal::filter = words[i] + 15;
        else if (!std::strcmp(words[i], "--gtest_list_tests")) internal::lists_tests = true;
        else if (!std::strcmp(words[i], "--gtest_also_run_disabled_tests")) internal::runs_disabled = true;
        else std::fprintf(stderr, "%s is ignored: asmvm's gtest does not have it\n", words[i]);
    }
    words[*count = kept] = nullptr;
}

inline void InitGoogleTest() {}

}  // namespace testing

inline int RUN_ALL_TESTS() { return testing::UnitTest::GetInstance()->Run(); }

#ifdef ASMVM_HOST
// host/building.py calls this from a `main` of its own when the program has none.
inline int asmvm_gtest_main(int count, char** words) {
    testing::InitGoogleTest(&count, words);
    return RUN_ALL_TESTS();
}
#endif

#define ASMVM_TEST(suite, name, Fixture)                                                              \
    class suite##_##name##_Test : public Fixture {                                                    \
        void TestBody() override;                                                                     \
        static ::testing::Test* asmvm_make() { return new suite##_##name##_Test; }                    \
        static void asmvm_around(bool starts) {                                                       \
            starts ? (SetUpTestCase(), SetUpTestSuite()) : (TearDownTestSuite(), TearDownTestCase()); \
        }                                                                                             \
        static ::testing::TestInfo asmvm_info;                                                        \
    };                                                                                                \
    ::testing::TestInfo suite##_##name##_Test::asmvm_info(#suite, #name, asmvm_make, asmvm_around);   \
    void suite##_##name##_Test::TestBody()

#define TEST(suite, name) ASMVM_TEST(suite, name, ::testing::Test)
#define TEST_F(Fixture, name) ASMVM_TEST(Fixture, name, Fixture)

#define ASMVM_REPORT(kind, what) \
    ::testing::internal::Report{::testing::internal::Report::kind, __FILE__, __LINE__, what} = ::testing::Message()
#define ASMVM_EXPECT(what) ASMVM_REPORT(Failure, what)
#define ASMVM_ASSERT_FATAL(what) return ASMVM_REPORT(Fatal, what)

// The switch keeps a user's `else` from pairing with this `if`.
#define ASMVM_CHECK(fail, ...)                                                      \
    switch (0)                                                                      \
    default:                                                                        \
        if (const ::testing::AssertionResult asmvm_result = __VA_ARGS__) {          \
        } else                                                                      \
            fail(asmvm_result.message())
#define ASMVM_IS(fail, value, wanted) ASMVM_CHECK(fail, ::testing::internal::is((value), wanted, #value))
#define ASMVM_HOLDS(fail, a, b, text, ...) \
    ASMVM_CHECK(fail, ::testing::internal::compare((a), (b), [&](const auto& asmvm_a, const auto& asmvm_b) { return __VA_ARGS__; }, text))
#define ASMVM_COMPARE(fail, a, sign, b) ASMVM_HOLDS(fail, a, b, #a " " #sign " " #b, asmvm_a sign asmvm_b)
#define ASMVM_NEAR(fail, a, b, margin) \
    ASMVM_HOLDS(fail, a, b, #a " is within " #margin " of " #b, std::fabs(double(asmvm_a) - double(asmvm_b)) <= (margin))
#define ASMVM_ALMOST(fail, T, a, b) ASMVM_HOLDS(fail, a, b, #a " == " #b, ::testing::internal::almost_equal<T>(asmvm_a, asmvm_b))
#define ASMVM_TEXT(fail, a, sign, b) \
    ASMVM_HOLDS(fail, a, b, #a " " #sign " " #b, ::testing::internal::same_text(asmvm_a, asmvm_b) sign true)

#define EXPECT_TRUE(value) ASMVM_IS(ASMVM_EXPECT, value, true)
#define EXPECT_FALSE(value) ASMVM_IS(ASMVM_EXPECT, value, false)
#define EXPECT_EQ(a, b) ASMVM_COMPARE(ASMVM_EXPECT, a, ==, b)
#define EXPECT_NE(a, b) ASMVM_COMPARE(ASMVM_EXPECT, a, !=, b)
#define EXPECT_LT(a, b) ASMVM_COMPARE(ASMVM_EXPECT, a, <, b)
#define EXPECT_LE(a, b) ASMVM_COMPARE(ASMVM_EXPECT, a, <=, b)
#define EXPECT_GT(a, b) ASMVM_COMPARE(ASMVM_EXPECT, a, >, b)
#define EXPECT_GE(a, b) ASMVM_COMPARE(ASMVM_EXPECT, a, >=, b)
#define EXPECT_NEAR(a, b, margin) ASMVM_NEAR(ASMVM_EXPECT, a, b, margin)
#define EXPECT_FLOAT_EQ(a, b) ASMVM_ALMOST(ASMVM_EXPECT, float, a, b)
#define EXPECT_DOUBLE_EQ(a, b) ASMVM_ALMOST(ASMVM_EXPECT, double, a, b)
#define EXPECT_STREQ(a, b) ASMVM_TEXT(ASMVM_EXPECT, a, ==, b)
#define EXPECT_STRNE(a, b) ASMVM_TEXT(ASMVM_EXPECT, a, !=, b)

#define ASSERT_TRUE(value) ASMVM_IS(ASMVM_ASSERT_FATAL, value, true)
#define ASSERT_FALSE(value) ASMVM_IS(ASMVM_ASSERT_FATAL, value, false)
#define ASSERT_EQ(a, b) ASMVM_COMPARE(ASMVM_ASSERT_FATAL, a, ==, b)
#define ASSERT_NE(a, b) ASMVM_COMPARE(ASMVM_ASSERT_FATAL, a, !=, b)
#define ASSERT_LT(a, b) ASMVM_COMPARE(ASMVM_ASSERT_FATAL, a, <, b)
#define ASSERT_LE(a, b) ASMVM_COMPARE(ASMVM_ASSERT_FATAL, a, <=, b)
#define ASSERT_GT(a, b) ASMVM_COMPARE(ASMVM_ASSERT_FATAL, a, >, b)
#define ASSERT_GE(a, b) ASMVM_COMPARE(ASMVM_ASSERT_FATAL, a, >=, b)
#define ASSERT_NEAR(a, b, margin) ASMVM_NEAR(ASMVM_ASSERT_FATAL, a, b, margin)
#define ASSERT_FLOAT_EQ(a, b) ASMVM_ALMOST(ASMVM_ASSERT_FATAL, float, a, b)
#define ASSERT_DOUBLE_EQ(a, b) ASMVM_ALMOST(ASMVM_ASSERT_FATAL, double, a, b)
#define ASSERT_STREQ(a, b) ASMVM_TEXT(ASMVM_ASSERT_FATAL, a, ==, b)
#define ASSERT_STRNE(a, b) ASMVM_TEXT(ASMVM_ASSERT_FATAL, a, !=, b)

#define SUCCEED() ASMVM_REPORT(Success, "")
#define ADD_FAILURE() ASMVM_EXPECT("Failed")
#define FAIL() ASMVM_ASSERT_FATAL("Failed")
#define GTEST_SKIP() return ASMVM_REPORT(Skip, "")
#define ASMVM_TRACE_NAME(line) asmvm_trace_##line
#define ASMVM_TRACE(line) ASMVM_TRACE_NAME(line)
#define SCOPED_TRACE(message) ::testing::internal::Trace ASMVM_TRACE(__LINE__)(::testing::Message() << (message))

#endif
