;;;; The names of characters, which the reader and the printer use after #\. Beyond ASCII they are
;;;; the Unicode Standard's, for the commonest alphabets and signs.

(defvar %*character-names*
    ;; Each run is (first-code prefix names). A capital letter takes its name from the small one.
    '((0 "" "Nul Soh Stx Etx Eot Enq Ack Bel Backspace Tab Newline Vt Page Return So Si Dle Dc1
        Dc2 Dc3 Dc4 Nak Syn Etb Can Em Sub Esc Fs Gs Rs Us Space")
      (127 "" "Rubout")
      (160 "" "NO-BREAK_SPACE INVERTED_EXCLAMATION_MARK CENT_SIGN POUND_SIGN CURRENCY_SIGN
        YEN_SIGN BROKEN_BAR SECTION_SIGN DIAERESIS COPYRIGHT_SIGN FEMININE_ORDINAL_INDICATOR
        LEFT-POINTING_DOUBLE_ANGLE_QUOTATION_MARK NOT_SIGN SOFT_HYPHEN REGISTERED_SIGN MACRON
        DEGREE_SIGN PLUS-MINUS_SIGN SUPERSCRIPT_TWO SUPERSCRIPT_THREE ACUTE_ACCENT MICRO_SIGN
        PILCROW_SIGN MIDDLE_DOT CEDILLA SUPERSCRIPT_ONE MASCULINE_ORDINAL_INDICATOR
        RIGHT-POINTING_DOUBLE_ANGLE_QUOTATION_MARK VULGAR_FRACTION_ONE_QUARTER
        VULGAR_FRACTION_ONE_HALF VULGAR_FRACTION_THREE_QUARTERS INVERTED_QUESTION_MARK")
      (215 "" "MULTIPLICATION_SIGN")
      (223 "LATIN_SMALL_LETTER_" "SHARP_S A_WITH_GRAVE A_WITH_ACUTE A_WITH_CIRCUMFLEX A_WITH_TILDE
        A_WITH_DIAERESIS A_WITH_RING_ABOVE AE C_WITH_CEDILLA E_WITH_GRAVE E_WITH_ACUTE
        E_WITH_CIRCUMFLEX E_WITH_DIAERESIS I_WITH_GRAVE I_WITH_ACUTE I_WITH_CIRCUMFLEX
        I_WITH_DIAERESIS ETH N_WITH_TILDE O_WITH_GRAVE O_WITH_ACUTE O_WITH_CIRCUMFLEX O_WITH_TILDE
        O_WITH_DIAERESIS")
      (247 "" "DIVISION_SIGN")
      (248 "LATIN_SMALL_LETTER_" "O_WITH_STROKE U_WITH_GRAVE U_WITH_ACUTE U_WITH_CIRCUMFLEX
        U_WITH_DIAERESIS Y_WITH_ACUTE THORN Y_WITH_DIAERESIS")
      (945 "GREEK_SMALL_LETTER_" "ALPHA BETA GAMMA DELTA EPSILON ZETA ETA THETA IOTA KAPPA LAMDA
        MU NU XI OMICRON PI RHO FINAL_SIGMA SIGMA TAU UPSILON PHI CHI PSI OMEGA")
      (1072 "CYRILLIC_SMALL_LETTER_" "A BE VE GHE DE IE ZHE ZE I SHORT_I KA EL EM EN O PE ER ES TE
        U EF HA TSE CHE SHA SHCHA HARD_SIGN YERU SOFT_SIGN E YU YA IE_WITH_GRAVE IO")
      (8211 "" "EN_DASH EM_DASH")
      (8216 "" "LEFT_SINGLE_QUOTATION_MARK RIGHT_SINGLE_QUOTATION_MARK")
      (8220 "" "LEFT_DOUBLE_QUOTATION_MARK RIGHT_DOUBLE_QUOTATION_MARK")
      (8364 "" "EURO_SIGN")
      (12353 "HIRAGANA_LETTER_" "SMALL_A A SMALL_I I SMALL_U U SMALL_E E SMALL_O O KA GA KI GI KU
        GU KE GE KO GO SA ZA SI ZI SU ZU SE ZE SO ZO TA DA TI DI SMALL_TU TU DU TE DE TO DO NA NI
        NU NE NO HA BA PA HI BI PI HU BU PU HE BE PE HO BO PO MA MI MU ME MO SMALL_YA YA SMALL_YU
        YU SMALL_YO YO RA RI RU RE RO SMALL_WA WA WI WE WO N")))

(defun %run-names (run)
  (mapcar (lambda (name) (%join (second run) name)) (%split (third run) '(#\Space #\Newline) t)))

(defun %known-name (character)
  (let* ((code (%id character))
         (run (find code %*character-names* :key #'first :test #'>= :from-end t)))
    (cond ((< 32 code 127) nil)
          ((nth (- code (first run)) (%run-names run)))
          ((<= 12449 code 12531)
           (%replace-all "HIRAGANA" "KATAKANA" (%known-name (code-char (- code 96)))))
          ((<= 19968 code 40959) (format nil "U~x" code))
          ((and (upper-case-p character) (%known-name (char-downcase character)))
           (%replace-all "SMALL" "CAPITAL" (%known-name (char-downcase character)))))))

(defun char-name (character)
  "Return the name of CHARACTER, or else for one beyond ASCII its code, as in U0101."
  (or (%known-name (%check character characterp character))
      (and (> (%id character) 127) (format nil "U~4,'0x" (%id character)))))

(defun name-char (name)
  "Return the character called NAME, or NIL."
  (let* ((name (string-upcase name))
         (hex (and (%starts-with-p "U" name) (string-left-trim "U+" name)))
         (code (or (second (assoc name '(("SPACE" 32) ("NEWLINE" 10) ("LINEFEED" 10) ("NULL" 0)
                                         ("ESCAPE" 27) ("BELL" 7) ("DELETE" 127))
                                  :test #'equal))
                   (dolist (run %*character-names*)
                     (let ((index (position name (%run-names run) :test #'string-equal)))
                       (when index
                         (return (+ (first run) index)))))
                   (and hex (every (lambda (digit) (digit-char-p digit 16)) hex)
                        (parse-integer hex :radix 16 :junk-allowed t)))))
    (cond (code (and (< code char-code-limit) (code-char code)))
          ((%search "CAPITAL" name 0)
           (let ((small (name-char (%replace-all "CAPITAL" "SMALL" name))))
             (and small (char-upcase small))))
          ((%starts-with-p "KATAKANA" name)
           (let ((twin (name-char (%replace-all "KATAKANA" "HIRAGANA" name))))
             (and twin (code-char (+ (%id twin) 96))))))))
