;;;; FORMAT's directives for floats: ~F, ~$, ~E and ~G. The digits come from numbers/decimals.rs.

(%defprimitive %fixed-text (float sign width places scale least-places)
  (%format-error "a width, a scale or a number of places is no integer, or is too large"))

(defmacro %sign-text (float plus-p)
  `(cond ((< (%id ,float) 0) "-") (,plus-p "+") (t "")))

(defun %fit (out text width overflow pad)
  (if (and width overflow (> (%size text) width))
      (%add out (%repeat overflow width))
      (%pad out text (or width 0) pad t)))

(defmacro %with-float (width left-p &body body)
  "Run BODY with NUMBER made a float, if it is a real number, and else just print it."
  `(if (or (floatp number) (and (realp number) (setq number (float number))))
       (progn ,@body)
       (%pad out (%text-of number nil) (or ,width 0) #\Space ,left-p)))

(defun %format-fixed (out number directive colon at width places scale overflow pad)
  (%with-float width nil
    (%fit out (%fixed-text number (%sign-text number at) width places scale 0) width overflow pad)))

(defun %format-money (out number directive colon at places least width pad)
  (%with-float width t
    (let* ((sign (%sign-text number at))
           (digits (%trim "0" (%fixed-text number "" nil places 0 0) t nil))
           (text (%pad (%object t) digits (+ least 1 places) #\0 t)))
      (if colon
          (%pad (%add out sign) text (- width (%size sign)) pad t)
          (%pad out (%add (%add (%object t) sign) text) width pad t)))))

(defun %decimal-exponent (float)
  (nth-value 1 (%float-parts float)))

(defun %format-exponential (out number directive colon at
                            width digits power-size scale overflow pad mark)
  (%with-float width nil
    (labels ((text (exponent)
               (let* ((sign (%sign-text number at))
                      (power (%join (string mark) (if (< exponent 0) "-" "+")
                                    (%small-digits (abs exponent) 10 power-size)))
                      (body (%fixed-text number sign (and width (- width (%size power)))
                                         (and digits (if (> scale 0) (- digits scale -1) digits))
                                         (- exponent) (if (> scale 0) 0 (- 1 scale)))))
                 (if (> (- (position #\. body) (%size sign)) (max scale 1))
                     (text (+ exponent 1)) ; rounding carried into a new digit
                     (%join body power)))))
      (%fit out (text (if (= number 0) 0 (- (%decimal-exponent number) scale)))
            width overflow pad))))

(defun %format-general (out number directive colon at
                        width digits power-size scale overflow pad mark)
  (let* ((size (if (realp number) (%decimal-exponent (float number)) 0))
         (digits (or digits
                     (and (realp number) (max (%size (%float-parts (float number))) (min size 7)))
                     0))
         (gap (+ (or power-size 2) 2)))
    (if (<= 0 (- digits size) digits)
        (progn (%format-fixed out number directive colon at
                              (and width (- width gap)) (- digits size) 0 overflow pad)
               (%add out (%repeat #\Space gap)))
        (%format-exponential out number directive colon at width digits (or power-size 1) scale
                             overflow pad mark))))
