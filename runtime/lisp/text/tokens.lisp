;;;; Tokens: the runs of characters that the reader turns into symbols and numbers.

(defun %token-parts (in)
  "Take a token, and return its plain parts and its escaped parts by turns, the plain ones first."
  (let* ((plain (%take-before (%readtable-stops *readtable*) in))
         (type (%type-of-syntax (%peek in) *readtable*)))
    (cons plain
          (and (%memq type '(:escape :bar :invalid))
               (cons (%read-escaped in type (%take in)) (%token-parts in))))))

(defun %read-escaped (in type char)
  (ecase type
    (:escape (string (%must-take in "a symbol")))
    (:bar (loop with text = (%object t)
                for next = (%must-take in "a symbol")
                for type = (%type-of-syntax next *readtable*)
                until (eq type :bar)
                do (%push (if (eq type :escape) (%must-take in "a symbol") next) text)
                finally (return text)))
    (:invalid (if *read-suppress* "" (%reader-error in "~s cannot be part of a token" char)))))

(defun %token-text (in)
  (%apply '%join (%token-parts in)))

(defun %case-mode (letters)
  "Return what the readtable does to LETTERS. :INVERT changes them only if they have one case."
  (cond ((not (eq (%readtable-case *readtable*) :invert)) (%readtable-case *readtable*))
        ((notany #'upper-case-p letters) :upcase)
        ((notany #'lower-case-p letters) :downcase)
        (t :preserve)))

(defun %in-case (text mode)
  (cond ((eq mode :preserve) text)
        ((eq (%utf-8-size text) (%size text)) (%case text (eq mode :upcase)))
        ((eq mode :upcase) (string-upcase text))
        (t (string-downcase text))))

(defun %read-token (in)
  (let* ((parts (%token-parts in)) (text (car parts)))
    (cond (*read-suppress* nil)
          ((cdr parts) (%qualified-symbol in (%token-names parts)))
          ((%search ":" text 0) (%qualified-symbol in (%split-name text (%case-mode text))))
          ((and (eq *read-base* 10) (%plain-token-number text)))
          ((%scan-past "." text 0 (%size text))
           (or (and (or (< (%id (%ref text 0)) 58) (> *read-base* 10))
                    (%parse-number text *read-base* in))
               (%read-symbol (%in-case text (%case-mode text)) *package*)))
          ((eq (%size text) 1) %dot-mark)
          (t (%reader-error in "too many dots in ~a Lisp has no ellipsis. For a range of numbers, ~
                                send (loop for i from A to B sum i)"
                            text)))))

;;; Symbols

(defun %split-name (text mode)
  "Return the names between the colons of TEXT, with NIL where there is nothing."
  (%map (lambda (name) (and (> (%size name) 0) name))
        (%split-at ":" (%in-case text mode) 0 (%size text))))

(defun %token-names (parts)
  "Like %SPLIT-NAME, for a token with escapes: || is an empty name, which is not nothing."
  (let ((mode (%case-mode (%apply '%join (loop for plain in parts by #'cddr collect plain))))
        (names (list nil)))
    (flet ((extend (text)
             (when text
               (setf (car names) (%join (or (car names) "") text)))))
      (loop for (plain escaped) on parts by #'cddr
            for (first . others) = (%split-name plain mode)
            do (extend first)
               (setq names (revappend others names))
               (extend escaped)))
    (reverse names)))

(defun %read-symbol (name package)
  (let ((presence (%accessible name package)))
    (if presence (%presence-symbol presence) (%add-symbol name package))))

(defun %qualified-symbol (in names)
  "NAMES is (name), (package name) or, for two colons, (package NIL name)."
  (let* ((internal-p (and (cdr (cdr names)) (not (car (cdr names)))))
         (rest (if internal-p (cdr (cdr names)) (cdr names))))
    (cond ((not rest) (%read-symbol (car names) *package*))
          ((cdr rest) (%reader-error in "too many colons in ~{~@[~a~]~^:~}" names))
          ((not (car rest)) (%reader-error in "a name must follow ~{~@[~a~]~^:~}" names))
          ((car names) (%symbol-in-package in (car names) (car rest) internal-p))
          (t (%intern (%join ":" (car rest)))))))

(define-condition %reader-package-error (%simple-reader-error package-error) ())

(defun %symbol-in-package (in package-name name internal-p)
  (let ((package (find-package package-name)))
    (if (and package (or internal-p (%library-package-p package) (%external name package)))
        (%read-symbol name package)
        (error '%reader-package-error
               :stream in :package (or package package-name)
               :format-control (if package "The symbol ~a is not external in the package ~a." "~a")
               :format-arguments (if package
                                     (list name package-name)
                                     (list (%missing-package-text package-name)))))))

;;; Numbers

(defun %plain-token-number (text)
  "Return the fixnum or the float with a point that is all of TEXT, or NIL. 12. is neither."
  (or (%parse-fixnum text)
      (and (> (%size text) 1) (%scan #\. text 0 (- (%size text) 1)) (%parse-float text))))

(defun %skip-digits (text start radix)
  (%while (and (< start (%size text)) (%digit-weight (%ref text start) radix))
    (setq start (+ start 1)))
  start)

(defun %after-sign (text start)
  (if (and (< start (%size text)) (%memq (%ref text start) '(#\+ #\-))) (+ start 1) start))

(defun %parse-number (text radix &optional in)
  "Return the number that TEXT spells, or NIL. IN is the stream to blame for one like 1/0."
  (let* ((size (%size text)) (start (%after-sign text 0)) (end (%skip-digits text start radix)))
    (cond ((eq start size) nil)
          ((eq end size) (values (%digits-value text 0 end radix)))
          ((and (> end start) (eq (%ref text end) #\/))
           (and (< (+ end 1) size) (eq (%skip-digits text (+ end 1) radix) size)
                (/ (%digits-value text 0 end radix)
                   (if (%scan-past "0" text (+ end 1) size)
                       (%digits-value text (+ end 1) size radix)
                       (%impossible-number in text 'division-by-zero)))))
          (t (%parse-decimal text start size in)))))

(defun %impossible-number (in text fault)
  (if in
      (%reader-error in "~a cannot be read: ~a" text fault)
      (%arithmetic-error fault 'read (list text))))

(defun %parse-decimal (text start size in)
  (let* ((point (%skip-digits text start 10))
         (end (if (and (< point size) (eq (%ref text point) #\.))
                  (%skip-digits text (+ point 1) 10)
                  point))
         (power (%after-sign text (+ end 1))))
    (cond ((or (eq point size) (and (eq point start) (<= end (+ point 1)))) nil)
          ((and (eq end size) (eq end (+ point 1))) (values (%digits-value text 0 point 10)))
          ((eq end size) (%read-float text in))
          ((and (%scan "EDFSLedfsl" text end (+ end 1))
                (< power size) (eq (%skip-digits text power 10) size))
           (%read-float (%join (%slice text 0 end) "e" (%from text (+ end 1))) in)))))

(defun %read-float (text in)
  (or (%parse-float text) (%impossible-number in text 'floating-point-overflow)))
