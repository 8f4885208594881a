;;;; FORMAT: parsing a control string, and the directives that steer the others.
;;;; A parsed string is a list of strings and directives.

(%defrecord %directive
  %directive-character
  %directive-parameters
  %directive-colon
  %directive-at
  %directive-varies                     ; is a parameter V or #?
  %directive-prints                     ; does it print an argument, which its handler is given?
  %directive-clauses                    ; what a bracket such as ~[ encloses; for ~/, the function
  %directive-marks                      ; the directives that end its clauses, the last first
  %directive-handler                    ; found on first use: see %HANDLER-FOR
  %directive-settings)                  ; see %SETTINGS

(defvar %*arguments* nil "The arguments that FORMAT has yet to use.")
(defvar %*all-arguments* nil "All the arguments at this level, which ~* moves among.")
(defvar %*later-rounds* t "The lists that ~:{ has yet to use, or T outside it.")
(defvar %*parsed* nil "Recent control strings, each with its parse.")

(defun format (destination control &rest arguments)
  "Print ARGUMENTS as CONTROL says: to a stream, to standard output for T, or for NIL to a string."
  (cond ((not destination) (let ((out (%object t)))
                             (%format out control arguments)
                             out))
        (t (%writing (cond ((eq destination t) nil)
                           ((%header-p destination) (%string-filler destination))
                           (t destination))
             (%format out control arguments))
           nil)))

;; Where no directive steers, each becomes a call of its handler, and nothing is looked up as it
;; runs: (format nil "~a!" x) is (progn (%format-plain out x nil) (%add out "!") out).
(define-compiler-macro format (destination control &rest arguments)
  (or (and (eq (%kind control) t) (not (%library-p %scope))
           (%direct-format destination control arguments))
      %form))

(defun %direct-format (destination control arguments)
  "Return a form for the call, or NIL. A mistake in it is left to be reported when it is run."
  (let* ((temps (%map (lambda (argument) (%temp)) arguments))
         (%*arguments* temps)
         (steps (ignore-errors (%map '%item-form (%parsed control)))))
    (cond ((or (not steps) (%memq nil steps)) nil)
          (destination `(format ,destination
                                (%lambda (%self %stream ,@temps) ,(+ (length temps) 1) nil
                                  (%let (%out) ((%stream-buffer %stream)) (progn ,@steps nil)))
                                ,@arguments))
          (t `(%let (,@temps %out) (,@arguments (%object t)) (progn ,@steps %out))))))

(defun %item-form (item)
  "Return a form that does ITEM, or NIL if it steers. %*ARGUMENTS* holds variables, not values."
  (cond ((eq (%kind item) t) `(%add %out ,item))
        ((or (not item) (eq item t)) `(%format-plain %out ,(%argument) ,item))
        ((and (not (eq item :escape)) (%directive-prints item))
         (let ((settings (%settings item)) (handler (%directive-handler item)))
           `(,(car handler) %out ,(%argument) ',item
             ,@(mapcar (lambda (given default) (if (%namep given) `(or ,given ,default) given))
                       settings (list* nil nil (cdr handler))))))))

(defun %format-plain (out object decimal-p)
  "Add OBJECT to OUT as a bare ~A does, or a bare ~D. Return OUT."
  (cond ((eq (%kind object) t) (%add out object))
        ((%fixnump object) (%add out (if decimal-p (%digits object) (%text-of object nil))))
        (decimal-p (%format-integer out object nil nil nil 10 0 #\Space nil nil) out)
        (t (%print-object object out nil) out)))

(defmacro formatter (control)
  "Return a function of a stream and arguments that formats them as CONTROL says."
  `(lambda (%stream &rest %arguments)
     (let ((%unused nil))
       (%writing %stream (setq %unused (%format (%stream-buffer %stream) ,control %arguments)))
       %unused)))

(defun %format (out control arguments)
  "Format to the string OUT, and return the arguments that were not used."
  (if (functionp control)
      (apply control (%output-stream out) arguments)
      (let ((%*arguments* arguments) (%*all-arguments* arguments))
        (%catch '%escape (%run-format (%parsed control) out))
        %*arguments*)))

(defun %format-error (control &rest arguments)
  (error "error in FORMAT: ~?" control arguments))

;;; Parsing

(defun %parsed (control)
  (unless (eq (%kind control) t)
    (setq control (%simple (%check control stringp string))))
  (let ((entry (%assoc control 'equal nil %*parsed*)))
    (unless entry
      (setq entry (cons (%from control 0) (car (%parse-until (%input-stream control 0) nil))))
      (setq %*parsed* (cons entry (and (< (length %*parsed*) 40) %*parsed*))))
    (cdr entry)))

(defun %take-until (in end)
  (%slice (%stream-text in) (%stream-position in) (setf (%stream-position in) end)))

(defun %parse-until (in closer)
  "Parse up to a ~; or the directive CLOSER. Return (items . that directive)."
  (let ((items nil) (mark nil) (text (%stream-text in)))
    (%while (and (not mark) (%peek in))
      (let ((tilde (or (%search "~" text (%stream-position in)) (%size text))))
        (if (> tilde (%stream-position in))
            (push (%take-until in tilde) items)
            (let* ((directive (%parse-directive in)) (char (%directive-character directive)))
              (cond ((not (%memq char '(#\; #\] #\} #\) #\>)))
                     (push (%simplified directive) items))
                    ((and closer (%memq char (list closer #\;))) (setq mark directive))
                    (t (%format-error "~~~a is out of place in ~s" char text)))))))
    (when (and closer (not mark))
      (%format-error "a closing ~~~a is missing from ~s" closer text))
    (cons (%reverse-onto items nil) mark)))

(defun %simplified (directive)
  "Return a bare ~% as a string, ~A as NIL, ~D as T and ~^ as :ESCAPE, which are done at once."
  (if (or (%directive-parameters directive) (%directive-colon directive) (%directive-at directive))
      directive
      (case (%directive-character directive)
        (#\% %newline) (#\A nil) (#\D t) (#\^ :escape) (t directive))))

(defun %parse-parameter (in)
  (multiple-value-bind (number end)
      (%digits-value (%stream-text in) (%stream-position in) (%size (%stream-text in)) 10)
    (cond (number (setf (%stream-position in) end) number)
          ((%memq (%peek in) '(#\v #\V)) (%take in) '%next)
          ((eq (%peek in) #\#) (%take in) '%count)
          ((eq (%peek in) #\') (%take in) (%take in)))))

(defun %parse-directive (in)
  (%take in)
  (let ((parameters (list (%parse-parameter in))) (colon nil) (at nil))
    (%while (eq (%peek in) #\,)
      (%take in)
      (push (%parse-parameter in) parameters))
    (%while (%memq (%peek in) '(#\: #\@))
      (when (if (eq (%peek in) #\:) colon at)
        (%format-error "a modifier is repeated in ~s" (%stream-text in)))
      (if (eq (%take in) #\:) (setq colon t) (setq at t)))
    (let* ((char (char-upcase (or (%take in) (%format-error "~s ends in the middle of a directive"
                                                            (%stream-text in)))))
           (directive (%make '%directive char (and (or (car parameters) (cdr parameters))
                                                   (%reverse-onto parameters nil))
                             colon at (or (%memq '%next parameters) (%memq '%count parameters))
                             (find char "ASDBOXRCWF$EG") nil nil nil nil)))
      (cond ((%memq char '(#\[ #\{ #\( #\<))
             (%parse-clauses in directive (second (%memq char '(#\[ #\] #\{ #\} #\( #\) #\< #\>)))))
            ((eq char #\/) (%parse-function-name in directive))
            ((and (eq char #\Newline) (not colon))
             (%take-until in (%skip-blanks (%stream-text in) (%stream-position in)
                                           (%size (%stream-text in))))))
      directive)))

(defun %parse-clauses (in directive closer)
  (let ((clause (%parse-until in closer)))
    (setf (%directive-clauses directive)
          (append (%directive-clauses directive) (list (car clause))))
    (push (cdr clause) (%directive-marks directive))
    (when (eq (%directive-character (cdr clause)) #\;)
      (when (%memq closer '(#\} #\)))
        (%format-error "~~; is out of place in ~s" (%stream-text in)))
      (%parse-clauses in directive closer))))

(defun %parse-function-name (in directive)
  (let ((end (or (%search "/" (%stream-text in) (%stream-position in))
                 (%format-error "a closing / is missing from ~s" (%stream-text in)))))
    (setf (%directive-clauses directive) (read-from-string (%take-until in end)))
    (%take in)))

;;; Running

(defun %argument ()
  (let ((arguments %*arguments*))
    (setq %*arguments* (cdr (or arguments (%format-error "there are no more arguments"))))
    (car arguments)))

(defun %run-format (items out)
  (dolist (item items)
    (cond ((eq (%kind item) t) (%add out item))
          ((or (not item) (eq item t)) (%format-plain out (%argument) item))
          ((eq item :escape) (unless %*arguments* (%throw '%escape '%round)))
          (t (let ((more (cons item (or (%directive-settings item) (%settings item)))))
               (%apply (car (%directive-handler item))
                       (cons out (if (%directive-prints item) (cons (%argument) more) more))))))))

(defun %settings (directive)
  "Return the modifiers and all the parameters of DIRECTIVE. They are kept, unless they vary."
  (let* ((defaults (cdr (or (%directive-handler directive) (%find-handler directive))))
         (settings (list* (%directive-colon directive) (%directive-at directive)
                          (%parameter-values (%directive-parameters directive) defaults))))
    (if (%directive-varies directive) settings (setf (%directive-settings directive) settings))))

(defun %parameter-values (given defaults)
  (if given
      (cons (or (case (car given)
                  (%next (%argument))
                  (%count (length %*arguments*))
                  (t (car given)))
                (car defaults))
            (%parameter-values (cdr given) (cdr defaults)))
      defaults))

(defun %find-handler (directive)
  (let* ((char (%directive-character directive)) (handler (%handler-for char))
         (radix (case char (#\D 10) (#\X 16) (#\B 2) (#\O 8)))
         (most (- (length (cdr handler)) (if radix 1 0))))
    (when (and (nthcdr most (%directive-parameters directive)) (not (eq char #\/)))
      (%format-error "~~~a takes at most ~d parameter~:p" char most))
    (when radix                         ; ~5D is ~10,5R
      (setf (%directive-parameters directive) (cons radix (%directive-parameters directive))))
    (setf (%directive-handler directive) handler)))

(defun %handler-for (char)
  "Return the function for a directive, and the default of each parameter that it takes."
  (case char
    ((#\A #\S) '(%format-object 0 1 0 #\Space))
    ((#\D #\B #\O #\X #\R) '(%format-integer nil 0 #\Space #\, 3))
    (#\F '(%format-fixed nil nil 0 nil #\Space)) (#\$ '(%format-money 2 1 0 #\Space))
    ((#\% #\& #\| #\~) '(%format-repeat 1)) (#\{ '(%format-each nil))
    (#\^ '(%format-escape nil nil nil)) (#\[ '(%format-choice nil)) (#\( '(%format-case))
    (#\E '(%format-exponential nil nil 1 1 nil #\Space #\e))
    (#\G '(%format-general nil nil nil 1 nil #\Space #\e))
    (#\P '(%format-plural)) (#\C '(%format-character))
    (#\T '(%format-tab 1 1)) (#\* '(%format-skip nil)) (#\? '(%format-nested))
    (#\< '(%format-justified 0 1 0 #\Space)) (#\W '(%format-write)) (#\/ '(%format-call))
    ((#\Newline #\_ #\I) '(%format-layout nil))
    (t (%format-error "unknown directive ~~~a" char))))

(defun %format-escape (out directive colon at a b c)
  (when (and colon (eq %*later-rounds* t))
    (%format-error "~~:^ is outside a ~~:{"))
  (let ((given (and (or a b c) (remove nil (list a b c)))))
    (when (cond ((not given) (not (if colon %*later-rounds* %*arguments*)))
                ((not (cdr given)) (eq (car given) 0))
                ((not (cdr (cdr given))) (eql (car given) (car (cdr given))))
                (t (%apply '<= given)))
      (%throw '%escape (if colon '%all '%round)))))

(defun %format-skip (out directive colon at count)
  (let* ((size (length %*all-arguments*))
         (here (- size (length %*arguments*)))
         (target (if at (or count 0) (+ here (* (if colon -1 1) (or count 1))))))
    (unless (<= 0 target size)
      (%format-error "~~* goes beyond the arguments"))
    (setq %*arguments* (nthcdr target %*all-arguments*))))

(defun %format-nested (out directive colon at)
  (let ((control (%argument)))
    (if at
        (setq %*arguments* (%format out control %*arguments*))
        (%format out control (%argument)))))

(defun %format-choice (out directive colon at index)
  (let ((clauses (%directive-clauses directive))
        (last-separator (second (%directive-marks directive))))
    (when (and (or colon at) (not (eq (length clauses) (if colon 2 1))))
      (%format-error "~~:[ needs two clauses, and ~~@[ one"))
    (%run-format (cond (colon (if (%argument) (second clauses) (first clauses)))
                       (at (if (car %*arguments*) (first clauses) (%argument)))
                       (t (let ((index (or index (%argument))))
                            (cond ((< -1 (%check index integerp integer) (length clauses))
                                   (nth index clauses))
                                  ((and last-separator (%directive-colon last-separator))
                                   (car (last clauses)))))))
                 out)))

(defun %items-of (control)
  "Return the parse of CONTROL, a string or a function, for a ~{ that encloses nothing."
  (if (functionp control)
      (list (%make '%directive #\? nil nil nil nil nil nil nil
                   (list (lambda (out &rest others)
                           (setq %*arguments* (%format out control %*arguments*))))
                   nil))
      (%parsed control)))

(defun %format-each (out directive colon at limit)
  (let* ((items (or (car (%directive-clauses directive)) (%items-of (%argument))))
         (list (if at %*arguments* (%argument)))
         (once (%directive-colon (car (%directive-marks directive)))))
    (let ((%*arguments* (%check list listp list)) (%*all-arguments* list))
      (%catch '%escape
        (%while (and (or %*arguments* once) (not (eq limit 0)))
          (setq once nil limit (and limit (- limit 1)))
          (if colon
              (let* ((round (pop %*arguments*)) (%*later-rounds* %*arguments*)
                     (%*arguments* (%check round listp list)) (%*all-arguments* round))
                (when (eq (%catch '%escape (%run-format items out)) '%all)
                  (setq limit 0)))
              (%run-format items out))))
      (setq list %*arguments*))
    (when at
      (setq %*arguments* list))))

(defun %format-case (out directive colon at)
  (let ((start (%size out)))
    (unwind-protect (%run-format (car (%directive-clauses directive)) out)
      (let ((text (%from out start)))
        (%add (%resize out start nil)
              (cond ((and colon at) (string-upcase text))
                    (colon (string-capitalize text))
                    (at (let ((first (position-if #'alphanumericp text)))
                          (string-upcase (string-downcase text) :end (if first (+ first 1) 0))))
                    (t (string-downcase text))))))))

(defun %format-justified (out directive colon at width increment least pad)
  (if (%directive-colon (car (%directive-marks directive)))
      (%format-block out (%directive-clauses directive) colon at)
      (let* ((first-mark (car (last (%directive-marks directive))))
             (segments (%collecting
                         (%catch '%escape (dolist (clause (%directive-clauses directive))
                                            (let ((text (%object t)))
                                              (%run-format clause text)
                                              (%collect text))))))
             (overflow (and (%directive-colon first-mark) (pop segments)))
             (text (if segments (%justify segments colon at width increment least pad) ""))
             (spare-and-line (%parameter-values (%directive-parameters first-mark) '(0 72))))
        (when (and overflow (> (+ (%column out) (%size text) (first spare-and-line))
                               (second spare-and-line)))
          (%add out overflow))
        (%add out text))))

(defun %justify (segments before after width increment least pad)
  (let* ((least (if (or before after (cdr segments)) least 0)) ; SBCL's rule for a lone segment
         (segments (append (and (or before (not (or after (cdr segments)))) '(""))
                           segments
                           (and after '(""))))
         (gaps (- (length segments) 1))
         (size (reduce #'+ segments :key #'length))
         (needed (+ size (* gaps least)))
         (room (- (+ width (* increment (max 0 (ceiling (- needed width) increment)))) size))
         (text (%join (pop segments))))
    (dolist (segment segments text)
      (%add (%add text (%repeat pad (%floor room gaps))) segment)
      (decf room (%floor room gaps))
      (decf gaps))))

(defun %format-block (out clauses colon at)
  "Run ~<prefix~;body~;suffix~:> on one line, as SBCL does when *PRINT-PRETTY* is false."
  (let* ((list (if at (shiftf %*arguments* nil) (%argument)))
         (%*arguments* list)
         (%*all-arguments* list))
    (when *print-pretty*
      (%unsupported "A logical block in FORMAT while *PRINT-PRETTY* is true"))
    (%run-format (if (cdr clauses) (pop clauses) (and colon '("("))) out)
    (%catch '%escape (%run-format (first clauses) out))
    (%run-format (if (cdr clauses) (second clauses) (and colon '(")"))) out)))
