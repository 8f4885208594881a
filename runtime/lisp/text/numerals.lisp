;;;; FORMAT's directives for floats: ~F, ~$, ~E and ~G. As in SBCL, a float shows the fewest digits
;;;; that read back as it, and is rounded from its exact value, with halves going up.

(defun %decimal-parts (float places scale)
  "Return the digits of FLOAT times 10^SCALE before and after the point, to at most PLACES."
  (multiple-value-bind (digits point) (%float-parts float)
    (cond ((= float 0) (values "" ""))
          ((or (not places) (<= (- (%size digits) point scale) places))
           (%place-point digits (+ point scale)))
          (t (let* ((rounded (%rounded float digits (+ point scale places) (+ places scale)))
                    (digits (%integer-text rounded 10)))
               (if (eq rounded 0)
                   (values "" "")
                   (%place-point (string-right-trim "0" digits) (- (%size digits) places))))))))

(defun %rounded (float digits kept power)
  "Round FLOAT times 10^POWER. Its first KEPT DIGITS and the next tell how, unless a 5 ends them."
  (cond ((< kept 0) 0)
        ((and (eq (%ref digits kept) #\5) (eq (%size digits) (+ kept 1)))
         (let* ((exact (* (rational (abs float)) (expt 10 power)))
                (up (%floor (+ (* 2 (numerator exact)) (denominator exact))
                            (* 2 (denominator exact)))))
           ;; A true half goes down where that needs fewer digits: 20.5 is 20, and 21.5 is 22.
           (if (and (eq (denominator exact) 2) (> up 1) (eq (mod up 10) 1)) (- up 1) up)))
        (t (%floor (+ (%digits-value digits 0 (+ kept 1) 10) 5) 10))))

(defun %fixed-text (float room places scale least-places)
  "Return FLOAT without a sign. With no PLACES, it gets as many as fit in ROOM characters,
or as in SBCL, all of them if there is room for none."
  (multiple-value-bind (whole fraction)
      (%decimal-parts float
                      (or places
                          (and room (> room 1)
                               (max least-places
                                    (- room 1 (%size (%decimal-parts float nil scale))))))
                      scale)
    (let* ((text (%join whole "." fraction (%repeat #\0 (- (or places 0) (%size fraction))))))
      (when (and (not places) (eq (%size fraction) 0) (or (not room) (< (%size text) room)))
        (%push #\0 text))
      (if (and (eq (%size whole) 0) (or (not room) (< (%size text) room) (eq (%size text) 1)))
          (%join "0" text)
          text))))

(defun %sign-text (float plus-p)
  (cond ((< (%id float) 0) "-") (plus-p "+") (t "")))

(defun %fit (out text width overflow pad)
  (if (and width overflow (> (%size text) width))
      (%add out (%repeat overflow width))
      (%pad out text (or width 0) pad t)))

(defmacro %with-float (width left-p &body body)
  "Run BODY with NUMBER bound to the next argument as a float, if it is a real number."
  `(let ((number (%argument)))
     (if (or (floatp number) (and (realp number) (setq number (float number))))
         (progn ,@body)
         (%pad out (%text-of number nil) (or ,width 0) #\Space ,left-p))))

(%defprimitive %fixed-float (float places) nil) ; the usual case of ~F, or else NIL

(defun %format-fixed (out directive colon at parameters)
  (%directive ((width nil) (places nil) (scale 0) (overflow nil) (pad #\Space))
    (%with-float width nil
      (let ((text (and (eq scale 0) (not at) (%fixed-float number places))))
        (unless (and text (or (not width) (<= (%size text) width)))
          (let* ((sign (%sign-text number at)) (room (and width (- width (%size sign)))))
            (setq text (%join sign (%fixed-text number room places scale 0)))))
        (%fit out text width overflow pad)))))

(defun %format-money (out directive colon at parameters)
  (%directive ((places 2) (least 1) (width 0) (pad #\Space))
    (%with-float width t
      (let ((sign (%sign-text number at))
            (text (or (and (eq least 1) (%fixed-float (abs number) places))
                      (multiple-value-bind (whole fraction) (%decimal-parts number places 0)
                        (%join (%repeat #\0 (- least (%size whole))) whole "."
                               fraction (%repeat #\0 (- places (%size fraction))))))))
        (if colon
            (%pad (%add out sign) text (- width (%size sign)) pad t)
            (%pad out (%join sign text) width pad t))))))

(defun %decimal-exponent (float)
  (if (= float 0) 1 (nth-value 1 (%float-parts float))))

(defun %format-exponential (out directive colon at parameters)
  (%directive ((width nil) (digits nil) (exponent-digits 1) (scale 1) (overflow nil) (pad #\Space)
               (marker #\e))
    (%with-float width nil
      (labels ((text (exponent)
                 (let* ((sign (%sign-text number at))
                        (power (%join (string marker) (if (< exponent 0) "-" "+")
                                      (%small-digits (abs exponent) 10 exponent-digits)))
                        (body (%fixed-text number (and width (- width (%size sign) (%size power)))
                                           (and digits (if (> scale 0) (- digits scale -1) digits))
                                           (- exponent) (if (> scale 0) 0 (- 1 scale)))))
                   (if (> (position #\. body) (max scale 1)) ; rounding carried into a new digit
                       (text (+ exponent 1))
                       (%join sign body power)))))
        (%fit out (text (if (= number 0) 0 (- (%decimal-exponent number) scale)))
              width overflow pad)))))

(defun %format-general (out directive colon at parameters)
  (let ((number (car %*arguments*)))
    (destructuring-bind (&optional width digits exponent-digits scale overflow pad marker)
        parameters
      (let* ((size (if (realp number) (%decimal-exponent (float number)) 0))
             (digits (or digits (and (realp number)
                                     (max (%size (%float-parts (float number))) (min size 7)))
                         0))
             (gap (+ (or exponent-digits 2) 2)))
        (if (<= 0 (- digits size) digits)
            (progn (%format-fixed out directive colon at
                                  (list (and width (- width gap)) (- digits size) 0 overflow pad))
                   (%add out (%repeat #\Space gap)))
            (%format-exponential out directive colon at
                                 (list width digits exponent-digits scale overflow pad marker)))))))
